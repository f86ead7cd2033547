"""`load`: from what a user calls a result set to its tables."""

from reportgen.api.arguments import Place
from reportgen.results.labels import LATEST
from reportgen.results.resultset import ResultSet
from reportgen.results.store import Store

Results = Place | ResultSet


def load(results: Results = LATEST, output: Place = "output") -> ResultSet:
    """The tables of a result set, as DataFrames. `results` is a label, `latest`, or a result set's or book's folder."""
    return results if isinstance(results, ResultSet) else Store(output).open(results)
