"""The files that pages share. Each is named by its content, so a new version never changes an older book."""

import hashlib
from pathlib import Path

from reportgen.render.fonts import TEXT_FACES, package_file
from reportgen.render.templating import Templates


class Assets:
    """Gives the path in the site of each asset asked for, and keeps it in `files`."""

    def __init__(self, templates: Templates) -> None:
        self.files: dict[str, bytes] = {}
        fonts = "".join(face.css(Path(self._add_file(face.path)).name) for face in TEXT_FACES)
        self.style = self._add("site.css", (fonts + templates.text("site.css", "custom.css")).encode())
        self.script = self._add("site.js", templates.text("site.js", "tables.js", "figures.js").encode())

    def plotly(self) -> str:
        return self._add_file(package_file("plotly", "package_data/plotly.min.js"))

    def _add_file(self, path: Path) -> str:
        return self._add(path.name, path.read_bytes())

    def _add(self, name: str, content: bytes) -> str:
        stem, _, suffix = name.partition(".")
        path = f"assets/{stem}-{hashlib.sha256(content).hexdigest()[:12]}.{suffix}"
        self.files[path] = content
        return path


def root_from(folder: str) -> str:
    """The relative URL of the site's root, from one of its folders."""
    return "../" * len(Path(folder).parts)
