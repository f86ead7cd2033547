"""A book as plain data: chapters of text, tables and figure descriptions, one module a chapter. The site and
the PDF are drawn from the same chapters. Nothing here is markup: every string is shown as it is."""
