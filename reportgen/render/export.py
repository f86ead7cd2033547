"""Figures as SVG, from the cache or else from one browser that draws them all."""

import hashlib
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from xml.sax.saxutils import escape

import psutil

from reportgen.errors import IncompleteError, InputError
from reportgen.files import cache_folder, write_atomic, writing
from reportgen.render.browser import INSTALL_BROWSER, OFFLINE_FLAGS, find_browser
from reportgen.render.canvas import Spec
from reportgen.render.fonts import TEXT_FACES
from reportgen.units import plural

log = logging.getLogger(__name__)

Exporter = Callable[[list[Spec]], list[str]]
_PATIENCE_SECONDS = 45


def export_with_kaleido(specs: list[Spec]) -> list[str]:
    """Kaleido runs in a process of its own, so that a hung browser can be ended with all that it started."""
    browser = find_browser()
    if browser is None:
        chosen = os.environ.get("BROWSER_PATH")
        cause = f"BROWSER_PATH is {chosen!r}, which is not a program" if chosen else "no browser was found"
        raise IncompleteError(f"the figures need a browser, and {cause}", INSTALL_BROWSER)
    with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        (folder / "figures.json").write_text(json.dumps(specs))
        problem = _run_worker(browser, folder)
        if len(list(folder.glob("*.svg"))) < len(specs):
            raise IncompleteError(f"the browser {browser} {problem}", INSTALL_BROWSER)
        return [(folder / f"{index}.svg").read_text("utf-8") for index in range(len(specs))]


def static_figures(specs: list[Spec], exporter: Exporter = export_with_kaleido) -> list[str]:
    """The SVG of each figure. `exporter` is called once, for those not in the cache, or not at all."""
    salt = f"{exporter.__name__} {version('plotly')} {version('kaleido')}"
    paths = [
        cache_folder("figures") / f"{hashlib.sha256((salt + json.dumps(spec)).encode()).hexdigest()}.svg"
        for spec in specs
    ]
    drawn = {path: svg for path in paths if (svg := _cached(path))}
    missing = {path: spec for path, spec in zip(paths, specs, strict=True) if path not in drawn}
    if missing:
        log.info("exporting %s", plural(len(missing), "figure"))
        for path, svg in zip(missing, exporter(list(missing.values())), strict=True):
            drawn[path] = svg
            with suppress(InputError):  # a cache that cannot be written costs only time
                write_atomic(path, svg)
    return [drawn[path] for path in paths]


def _cached(path: Path) -> str | None:
    with suppress(OSError, UnicodeError):
        svg = path.read_text("utf-8")
        return svg if svg.endswith("</svg>") else None
    return None


def _patience() -> float:
    setting = os.environ.get("REPORTGEN_BROWSER_TIMEOUT") or str(_PATIENCE_SECONDS)
    with suppress(ValueError):
        if float(setting) > 0:
            return float(setting)
    raise InputError(f"REPORTGEN_BROWSER_TIMEOUT is {setting!r}", "Set it to a number of seconds, such as 120.")


def _run_worker(browser: str, folder: Path) -> str:
    """Returns what went wrong, if figures turn out to be missing."""
    patience = _patience()
    # The browser measures text in the fonts that the PDF will set it in, whatever the system has.
    fonts = f"<dir>{escape(str(TEXT_FACES[0].path.parent))}</dir>"
    (folder / "fonts.conf").write_text(f"<fontconfig>{fonts}<cachedir>{escape(str(folder))}</cachedir></fontconfig>")
    environment = os.environ | {"TMPDIR": str(folder), "FONTCONFIG_FILE": str(folder / "fonts.conf")}
    program = str(Path(__file__).with_name("kaleido_worker.py"))
    command = [sys.executable, "-P", program, browser, str(folder), *OFFLINE_FLAGS]
    with (folder / "log").open("wb") as output:
        worker = psutil.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    family = {worker}
    done, deadline = 0, time.monotonic() + patience
    try:
        while worker.poll() is None:
            with suppress(psutil.Error):
                family.update(worker.children(recursive=True))
            if (count := len(list(folder.glob("*.svg")))) > done:
                done, deadline = count, time.monotonic() + patience
            if time.monotonic() > deadline:
                return f"drew nothing for {patience:g} s (REPORTGEN_BROWSER_TIMEOUT sets this wait)"
            time.sleep(0.1)
    finally:
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        worker.wait()
    last_words = (folder / "log").read_text(errors="replace").strip().splitlines()[-1:]
    return f"failed: {''.join(last_words)[:400] or 'it gave no reason'}"
