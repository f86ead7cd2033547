"""The site's own pages: the lists of books, the data of the version switcher, and `latest/`."""

import json
import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.errors import InputError
from reportgen.files import locked, write_atomic, writing
from reportgen.render.assets import Assets, root_from
from reportgen.render.entry import ENTRY, Entry, parse_entry
from reportgen.render.templating import Templates
from reportgen.results.labels import LATEST
from reportgen.results.manifest import moment_of

log = logging.getLogger(__name__)


@dataclass
class SiteFiles:
    """Every path is relative to the site."""

    pages: dict[str, bytes] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # from each new path to the file that it copies
    pointers: list[str] = field(default_factory=list)  # folders that are to hold nothing but the above


def site_files(
    entries: Iterable[Entry], templates: Path | None = None, with_history: Collection[str] = ()
) -> SiteFiles:
    """What a site with these books needs besides them. A series `with_history` has its own `index.html`."""
    books = sorted(entries, key=lambda entry: (moment_of(entry.created), entry.label), reverse=True)
    by_series: dict[str | None, list[Entry]] = {}
    for entry in sorted(books, key=lambda entry: entry.series is None):
        by_series.setdefault(entry.series, []).append(entry)
    latest = next((members[0] for members in by_series.values()), None)
    theme = Templates(templates)
    assets = Assets(theme)
    files = SiteFiles(dict(assets.files))

    def listing(folder: str, series: str | None, groups: dict[str | None, list[Entry]]) -> bytes:
        return theme.render("books.html", root=root_from(folder), assets=assets, series=series, groups=groups).encode()

    def point(folder: str, members: list[Entry], target: Entry) -> None:
        # A page that only older books have still leads somewhere.
        for page in sorted({page for entry in members for page in entry.pages}):
            url = f"{root_from(folder)}{target.folder}/{page if page in target.pages else 'index.html'}"
            files.pages[f"{folder}/{page}"] = theme.render("redirect.html", url=url, book=target).encode()
        files.copies.update({f"{folder}/{name}": f"{target.folder}/{name}" for name in target.files})
        files.pointers.append(folder)

    versions = [entry.model_dump(exclude={"files", "assets"}) for entry in books]
    switcher = [entry.model_dump(include={"label", "series", "pages"}) for entry in books]
    files.pages["versions.json"] = (json.dumps(versions, indent=2) + "\n").encode()
    files.pages["versions.js"] = f"window.REPORTGEN_VERSIONS = {json.dumps(switcher)};\n".encode()
    files.pages["index.html"] = listing("", None, by_series)
    if latest is not None:
        point(LATEST, books, latest)
    for series, members in by_series.items():
        if series is not None:
            point(f"series/{series}/{LATEST}", members, members[0])
            if series not in with_history:
                files.pages[f"series/{series}/index.html"] = listing(f"series/{series}", series, {series: members})
    return files


def book_folders(site: Path) -> list[Path]:
    return sorted(folder for folder in site.glob("books/*") if folder.is_dir() and folder.name[0] != ".")


def read_entries(site: Path) -> list[Entry]:
    """The site's books. A damaged one is passed over with a warning."""
    entries = []
    for folder in book_folders(site):
        try:
            entry = parse_entry((folder / ENTRY).read_bytes(), ENTRY)
            if entry.label != folder.name:
                raise InputError(f"its {ENTRY} is that of {entry.label!r}")
            for name in (*entry.pages, *entry.files):
                (folder / name).stat()
        except InputError as error:
            log.warning("skipped the book %s: %s. Render it again, or remove it.", folder, error.message)
        except OSError as error:
            log.warning("skipped the book %s: cannot read %s. Render it again, or remove it.", folder, error.filename)
        else:
            entries.append(entry)
    return entries


def site_lock(site: Path) -> Path:
    """Beside the site, so that it is never published with it."""
    site = site.resolve()
    return site.with_name(f".{site.name}.lock")


def update_site(site: Path, templates: Path | None = None) -> None:
    """Bring the site's own pages into line with the books in it."""
    with locked(site_lock(site)), writing(site):
        with_history = [path.parent.name for path in site.glob(f"series/*/{ENTRY}")]
        files = site_files(read_entries(site), templates, with_history)
        for path, source in files.copies.items():
            write_atomic(site / path, (site / source).read_bytes())
        for path, content in files.pages.items():
            write_atomic(site / path, content)
        wanted = {site / path for path in (*files.pages, *files.copies)}
        for folder in (site / LATEST, *site.glob(f"series/*/{LATEST}")):
            for stale in [path for path in folder.rglob("*") if path.is_file() and path not in wanted]:
                stale.unlink()
