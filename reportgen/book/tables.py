"""Tables whose columns follow the data."""

from dataclasses import replace

from reportgen.book.blocks import Cell, Table, Value


def known_columns(table: Table) -> Table:
    """The table without the columns in which no row has a value."""
    kept = [place for place in range(len(table.columns)) if any(_known(row.cells[place]) for row in table.rows)]
    return replace(
        table,
        columns=tuple(table.columns[place] for place in kept),
        rows=tuple(replace(row, cells=tuple(row.cells[place] for place in kept)) for row in table.rows),
    )


def _known(cell: Value | Cell) -> bool:
    return (cell.value if isinstance(cell, Cell) else cell) is not None
