"""Loading users' plugin files, in a worker."""

import importlib.util
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from reportgen.errors import InputError
from reportgen.operators.catalogue import CATALOGUE
from reportgen.operators.operator import Operator


def load_operators(plugins: Sequence[Path]) -> dict[str, Operator]:
    """The catalogue and the plugins' operators. A plugin's own wins, so that a new built-in never breaks a suite."""
    found: dict[str, tuple[Operator, Path]] = {}
    for path in plugins:
        for operator in _operators_in(load_module(path)):
            earlier, source = found.setdefault(operator.name, (operator, path))
            if earlier is not operator:
                raise InputError(f"{path}: operator {operator.name!r} is also defined in {source}", "Rename one.")
    return CATALOGUE | {name: operator for name, (operator, _) in found.items()}


def load_module(path: Path) -> ModuleType:
    """Import a file as Python would run it: its folder comes first on the path, so its neighbours import."""
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == str(path):
            return module
    name = path.stem
    while name in sys.modules:
        name += "_plugin"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise InputError(f"{path} is not a Python file", "Name a file that ends in .py.")
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(
            f"{_place(error, path)}: {type(error).__name__}: {cause}", f"Mend it until `python {path}` runs."
        ) from error
    return module


def _operators_in(module: ModuleType) -> list[Operator]:
    values = [
        item
        for value in vars(module).values()
        for item in (value if isinstance(value, list | tuple) else (value,))
        if isinstance(item, Operator)
    ]
    return [operator for operator in values if CATALOGUE.get(operator.name) is not operator]


def _place(error: BaseException, path: Path) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        return f"{error.filename}:{error.lineno}"
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f"{path}:{lines[-1]}" if lines else str(path)
