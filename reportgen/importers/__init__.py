"""Other tools' files as the tables of a result set, one module a format. It needs no torch. What a file lacks is null,
and what a reader passes over is counted in a warning."""
