"""The site's own pages: the list of books, each series' history, the data of the version switcher, and `latest/`."""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.errors import InputError
from reportgen.files import locked, write_atomic, writing
from reportgen.render.assets import Assets, root_from
from reportgen.render.entry import ENTRY, Entry, newest_first, parse_entry
from reportgen.render.history import OpenResults, history_page, updated_runs
from reportgen.render.marks import MARKS, Marks, parse_marks
from reportgen.render.templating import Templates
from reportgen.results.fetching import fetch
from reportgen.results.history import HISTORY, history_bytes, history_path
from reportgen.results.labels import LATEST
from reportgen.results.manifest import moment_of
from reportgen.results.published import VERSIONS
from reportgen.results.resultset import ResultSet

log = logging.getLogger(__name__)

INDEX, SWITCHER = "index.html", "versions.js"
SIGNATURE = b"<!-- written by reportgen -->\n"  # tells our index from someone else's, whatever the template


@dataclass
class SiteFiles:
    """Every path is relative to the site."""

    pages: dict[str, bytes] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # from each new path to the file that it copies
    pointers: list[str] = field(default_factory=list)  # folders that are to hold nothing but the above
    removed: list[str] = field(default_factory=list)  # files that are to go


def site_files(
    entries: Iterable[Entry],
    histories: Mapping[str, bytes],
    open_results: OpenResults,
    comparisons: Mapping[str, Entry] | None = None,
    templates: Path | None = None,
    marks: Marks | None = None,
    gone: Iterable[Entry] = (),
) -> SiteFiles:
    """What a site with these books needs besides them. It reads no site itself, so it serves any host.

    `histories` holds each series' stored file, and `comparisons` each comparison book by its folder.
    `open_results` is asked only for the books that a history lacks, and only their manifest and `cases` are read.
    `gone` are books that only the history is to keep.
    """
    books, marks, gone = newest_first(entries), marks or Marks(), list(gone)
    never_latest = set(marks.never_latest)
    by_series: dict[str | None, list[Entry]] = {}
    for entry in sorted(books, key=lambda entry: entry.series is None):
        by_series.setdefault(entry.series, []).append(entry)
    theme = Templates(templates)
    assets = Assets(theme)
    files = SiteFiles(dict(assets.files))

    def point(folder: str, members: list[Entry], target: Entry) -> None:
        # A page that only older books have still leads somewhere.
        for page in sorted({page for entry in members for page in entry.pages}):
            url = f"{root_from(folder)}{target.folder}/{page if page in target.pages else 'index.html'}"
            files.pages[f"{folder}/{page}"] = theme.render("redirect.html", url=url, book=target).encode()
        files.copies.update({f"{folder}/{name}": f"{target.folder}/{name}" for name in target.files})
        files.pointers.append(folder)

    def point_at_newest(folder: str, members: list[Entry]) -> None:
        # Where every book is a patch to an old release, one of them is still better than a dead link.
        target = min(members, key=lambda entry: (entry.label in never_latest, entry.series is None))
        point(folder, members, target)

    versions = [
        entry.model_dump(exclude={"assets"}) | {"may_be_latest": entry.label not in never_latest} for entry in books
    ]
    switcher = [entry.model_dump(include={"label", "series", "pages"}) for entry in books]
    files.pages[VERSIONS] = ("[\n" + ",\n".join(map(json.dumps, versions)) + "\n]\n").encode()
    files.pages[SWITCHER] = f"window.REPORTGEN_VERSIONS = {json.dumps(switcher)};\n".encode()
    if books:
        point_at_newest(LATEST, books)
    for series, members in by_series.items():
        if series is not None:
            point_at_newest(f"series/{series}/{LATEST}", members)
    aliases: dict[str, list[str]] = {}
    for alias, label in sorted(marks.aliases.items()):
        for target in (entry for entry in books if entry.label == label):
            point(f"alias/{alias}", by_series[target.series], target)
            aliases.setdefault(label, []).append(alias)
    for series in sorted({*filter(None, by_series), *histories}):
        page = f"series/{series}/index.html"
        runs = updated_runs(series, histories.get(series), books + gone, open_results)
        if runs or series in by_series:
            files.pages[history_path(series)] = history_bytes(runs)
            files.pages[page] = history_page(series, runs, by_series.setdefault(series, []), theme, assets)
        else:
            files.removed += [page, history_path(series)]
    compared = sorted((comparisons or {}).items(), key=lambda item: (moment_of(item[1].created), item[0]), reverse=True)
    index = theme.render("books.html", root="", assets=assets, groups=by_series, comparisons=compared, aliases=aliases)
    files.pages[INDEX] = index.encode() + SIGNATURE
    return files


def book_folders(site: Path) -> list[Path]:
    return sorted(folder for folder in site.glob("books/*") if folder.is_dir() and folder.name[0] != ".")


def read_entries(site: Path) -> list[Entry]:
    """The site's books. A damaged one is passed over with a warning."""
    return [entry for folder in book_folders(site) if (entry := _read_entry(folder, folder.name))]


def read_comparisons(site: Path) -> dict[str, Entry]:
    """By folder."""
    folders = [folder for folder in site.glob("compare/[!.]*/[!.]*") if folder.is_dir()]
    return {folder.relative_to(site).as_posix(): entry for folder in folders if (entry := _read_entry(folder))}


def _read_entry(folder: Path, label: str | None = None) -> Entry | None:
    try:
        entry = parse_entry((folder / ENTRY).read_bytes(), ENTRY)
        if label not in (None, entry.label):
            raise InputError(f"its {ENTRY} is that of {entry.label!r}")
        for name in (*entry.pages, *entry.files):
            os.stat(f"{folder}/{name}")  # noqa: PTH116 (thousands of these, and a Path costs more than the call)
    except InputError as error:
        log.warning("skipped the book %s: %s. Render it again, or remove it.", folder, error.message)
    except OSError as error:
        log.warning("skipped the book %s: cannot read %s. Render it again, or remove it.", folder, error.filename)
    else:
        return entry
    return None


def site_lock(site: Path) -> Path:
    """Beside the site, so that it is never published with it."""
    site = site.resolve()
    return site.with_name(f".{site.name}.lock")


def update_site(site: Path, templates: Path | None = None) -> None:
    """Bring the site's own pages into line with the books in it."""
    with locked(site_lock(site)), writing(site):
        files = site_files(
            read_entries(site),
            {path.parent.name: path.read_bytes() for path in site.glob(f"series/*/{HISTORY}")},
            lambda entry: ResultSet.read(site / entry.folder / "data"),
            read_comparisons(site),
            templates,
            parse_marks(fetch(str(site), MARKS), str(site / MARKS)),
        )
        for path, source in files.copies.items():
            write_atomic(site / path, (site / source).read_bytes())
        for path, content in files.pages.items():
            write_atomic(site / path, content)
        for path in files.removed:
            (site / path).unlink(missing_ok=True)
        wanted = {site / path for path in (*files.pages, *files.copies)}
        for folder in (site / LATEST, *site.glob(f"series/*/{LATEST}"), *site.glob("alias/*")):
            for stale in [path for path in folder.rglob("*") if path.is_file() and path not in wanted]:
                stale.unlink()
