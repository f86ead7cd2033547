"""`notes`: release notes and a PDF, and both onto a GitHub release."""

import re
from dataclasses import dataclass
from pathlib import Path

from reportgen.api.arguments import Place, fraction
from reportgen.api.baselines import against_baseline
from reportgen.api.loading import Results, load
from reportgen.book.build import make_book
from reportgen.book.notes import release_notes
from reportgen.errors import IncompleteError, InputError
from reportgen.files import write_atomic
from reportgen.publish.release import Release
from reportgen.redact import redacted
from reportgen.render.entry import PDF
from reportgen.render.templating import Templates


@dataclass(frozen=True)
class Notes:
    text: str
    markdown: Path
    pdf: Path | None
    release: str | None  # its page


def notes(
    old: Results,
    new: Results,
    *,
    output: Place = "output",
    github: str | None = None,
    tag: str | None = None,
    site: str | None = None,
    threshold: float | str | None = None,
    pdf: bool = True,
    templates: Place | None = None,
) -> Notes:
    """Writes `notes/<label>.md` and `.pdf` under `output`. `site` is where the book is published, for a link to it."""
    if (github is None) != (tag is None):
        raise InputError("--github and --tag go together", "Give both: --github OWNER/REPO --tag v1.2.0.")
    if site is not None and not site.startswith(("http://", "https://")):
        raise InputError(f"--site: {redacted(site)!r} is not a web address", "Give the site's, from https:// on.")
    after = load(new, output)
    comparison = against_baseline(old, after, output, fraction(threshold))
    release = Release(github, tag) if github is not None and tag is not None else None
    links, address = {}, site or after.site or ""
    if address.startswith(("http://", "https://")):
        links["The book"] = f"{redacted(address).removesuffix('index.html').rstrip('/')}/books/{after.label}/index.html"
    markdown, printed, problem = Path(output, "notes", f"{after.label}.md"), None, None
    if pdf:
        from reportgen.render.pdf import printed_files

        try:
            theme = Templates(None if templates is None else Path(templates))
            content = printed_files(make_book(after, comparison=comparison), theme, sheets=False)[PDF]
            # GitHub renames a file with any other sign in its name, and it could then not be found again.
            printed = markdown.with_name(re.sub(r"[^\w.-]", "-", after.label) + ".pdf")
            write_atomic(printed, content)
            links["PDF"] = printed.name
        except IncompleteError as error:
            problem = error
    write_atomic(markdown, release_notes(after, comparison, links))
    if release is not None:
        if printed is not None:
            links["PDF"] = release.attach(printed.name, content)
        release.write_notes(lambda room: release_notes(after, comparison, links, room))
    if problem:
        raise IncompleteError(f"wrote {markdown}, but no PDF: {problem.message}", problem.fix) from problem
    return Notes(release_notes(after, comparison, links), markdown, printed, release.page if release else None)
