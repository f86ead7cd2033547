"""What the numbers mean: roofs, rates, and the spread of samples. Takes loaded tables and returns plain
results, which `book` turns into chapters. Touches no files."""
