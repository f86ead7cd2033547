"""From a YAML suite to validated cases. `reader` reads and merges the files, and `expand` turns their benchmarks
into cases, given the catalogue as plain data. Nothing here needs torch."""
