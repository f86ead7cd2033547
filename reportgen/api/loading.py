"""`load`: from what a user calls a result set to its tables."""

from pathlib import Path

from reportgen.api.arguments import Place
from reportgen.results.labels import LATEST
from reportgen.results.manifest import moment_of
from reportgen.results.resultset import ResultSet
from reportgen.results.store import Store, is_site, manifests_in, site_data

Results = Place | ResultSet


def load(results: Results = LATEST, output: Place = "output") -> ResultSet:
    """The tables of a result set, as DataFrames. `results` is a label, `latest`, or a result set's or book's folder."""
    return results if isinstance(results, ResultSet) else Store(output).open(results)


def load_baseline(baseline: Results, new: ResultSet, output: Place = "output") -> ResultSet | None:
    """As `load`, but `latest` or a site is the newest other book of `new`'s series. None where there is none yet."""
    if isinstance(baseline, ResultSet):
        return baseline
    store = Store(output)
    if baseline == LATEST:
        books = manifests_in(store.folders() + site_data(store.output / "site"))
    elif is_site(Path(baseline)) and str(baseline) not in store.labels():
        books = manifests_in(site_data(Path(baseline)))
    else:
        return store.open(baseline)
    others = [
        folder for folder, found in books.items() if found.get("series") == new.series and found["label"] != new.label
    ]
    newest = max(others, key=lambda folder: moment_of(books[folder]["created"]), default=None)
    return ResultSet.read(newest) if newest and new.series else None
