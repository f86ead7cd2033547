import pytest

from reportgen.errors import InputError
from reportgen.text import decode, read_text

TEXT = "title: café – 5 µs\nnext: 1\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_encodings_and_line_endings(encoding, mark, ending):
    assert decode((mark + TEXT.replace("\n", ending)).encode(encoding), "f") == TEXT


def test_windows_1252_is_read_with_a_warning(caplog):
    assert decode(b"caf\xe9 \x96 5 \xb5s\x1a", "f.csv") == "café – 5 µs"
    assert "f.csv is not UTF-8" in caplog.text


@pytest.mark.parametrize("data", [b"PK\x03\x04\x14\x00\x00", b"\xff\xfea\x00b", b"\xef\xbb\xbfa\xe9", b"ab\x81"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(InputError, match=r"(?s)f\.csv.*save it as UTF-8"):
        decode(data, "f.csv")


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "four").write_text("1234")
    assert read_text(tmp_path / "four", 4) == "1234"
    for path, cause in [
        (tmp_path, "is a folder"),
        (tmp_path / "no", "No such file"),
        (tmp_path / "four", "limit of 3"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_text(path, 3)
