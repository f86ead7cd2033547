"""`show`: one table of a result set."""

import pandas as pd

from reportgen.analysis.roofline import rate_cases
from reportgen.api.arguments import Place, Words, at_least_one, listed
from reportgen.api.loading import Results, load
from reportgen.errors import InputError, suggest
from reportgen.results.schema import SCHEMAS
from reportgen.results.words import matches

# What `filter` looks in, where that is not the case_id.
_NAMED_BY = {
    "roofs": ["name", "dtype"],
    "sweep": ["method"],
    "kernels": ["name"],
    "kernel_work": ["unit", "dtype"],
    "layers": ["layer"],
}


def show(
    results: Results,
    table: str = "cases",
    *,
    output: Place = "output",
    sort: str | None = None,
    top: int | None = None,
    filter: Words = None,
) -> pd.DataFrame:
    """A table of a result set. Cases come with their rates and % of roof.

    `filter` picks rows by a piece of their name, `sort` orders them (numbers largest first, text from A, nulls
    last), and `top` keeps the first so many.
    """
    if table not in SCHEMAS:
        raise InputError(f"no table {table!r}", suggest(table, SCHEMAS))
    at_least_one(top, "--top")
    loaded = load(results, output=output)
    frame = rate_cases(loaded) if table == "cases" else loaded[table].copy()
    if patterns := listed(filter):
        names = frame[_NAMED_BY.get(table, ["case_id"])].fillna("").itertuples(index=False)
        frame = frame.loc[[matches("/".join(name), patterns) for name in names]]
    if sort is not None:
        if sort not in frame:
            raise InputError(f"the table {table} has no column {sort!r} to sort by", suggest(sort, frame.columns))
        frame = frame.sort_values(sort, ascending=not pd.api.types.is_numeric_dtype(frame[sort]), kind="stable")
        frame.attrs["sorted_by"] = sort
    return frame.iloc[:top].reset_index(drop=True)
