"""Turn one YAML suite into a benchmark book."""
