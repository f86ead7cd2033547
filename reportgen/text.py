"""Text files as people save them: any Unicode encoding or Windows-1252, with any line ending."""

import codecs
import logging
from pathlib import Path

from reportgen.errors import InputError
from reportgen.limits import check_size

log = logging.getLogger(__name__)

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# Without a mark, the zero bytes of a first character in ASCII give the encoding away.
_ZEROS = {"x000": "utf-32-le", "000x": "utf-32-be", "x0": "utf-16-le", "0x": "utf-16-be"}
_SAVE_AS_UTF8 = "Check that it is the right file, and save it as UTF-8 text."


def read_text(path: Path, max_bytes: int | None = None) -> str:
    """The file's text, as `decode` gives it. A file over `max_bytes` is refused without reading it all."""
    try:
        with path.open("rb") as file:
            data = file.read(-1 if max_bytes is None else max_bytes + 1)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder", "Name a file in it.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}", "Check the path.") from None
    if max_bytes is not None:
        check_size(len(data), max_bytes, path)
    return decode(data, str(path))


def decode(data: bytes, name: str) -> str:
    """Text with no byte-order mark, and `\\n` for every line ending. `name` stands for the file in messages."""
    declared = declared_encoding(data)
    try:
        text = data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if declared:
            raise InputError(f"{name}: not valid {declared.upper()} at byte {error.start}", _SAVE_AS_UTF8) from None
        text = _decode_windows(data, name)
    if "\0" in text:
        raise InputError(f"{name} is not a text file", _SAVE_AS_UTF8)
    # Ctrl-Z ends files written by `copy` on Windows; CR CR LF is CRLF converted twice.
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def declared_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    zeros = "".join("x" if byte else "0" for byte in data[:4])
    return _ZEROS.get(zeros) or _ZEROS.get(zeros[:2])


def _decode_windows(data: bytes, name: str) -> str:
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not text in UTF-8, UTF-16, UTF-32 or Windows-1252", _SAVE_AS_UTF8) from None
    if "\0" not in text:
        log.warning("%s is not UTF-8, so it was read as Windows-1252. If letters look wrong, save it as UTF-8.", name)
    return text
