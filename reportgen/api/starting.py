"""`init`: a starter suite."""

import json
from pathlib import Path

from reportgen.api.arguments import Place
from reportgen.errors import InputError
from reportgen.files import shipped, write_atomic
from reportgen.suite.schema import json_schema


def init(folder: Place = ".") -> list[Path]:
    """Write a starter suite, its plugin and the schema for editors. Overwrites nothing."""
    files = {
        Path(folder) / path.name: path.read_bytes() for path in sorted((shipped("suites") / "starter").glob("*.*"))
    }
    files[Path(folder) / "suite.schema.json"] = (json.dumps(json_schema(), indent=2) + "\n").encode()
    if taken := [path for path in files if path.exists()]:
        raise InputError(f"{taken[0]} already exists", "Move it away, or name another folder: `reportgen init DIR`.")
    for path, content in files.items():
        write_atomic(path, content)
    return list(files)
