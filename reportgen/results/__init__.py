"""Result sets: their schema, their names, and how they are read and written. A result set on disk is
the only thing that passes from measuring to rendering."""
