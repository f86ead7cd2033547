"""`check` and `list`: what a suite would measure, and what there is to measure."""

from dataclasses import dataclass

from reportgen.api.arguments import Place, suite_path
from reportgen.measure.plan import describe, pool_for
from reportgen.measure.processes.pool import Pool
from reportgen.suite.cases import Case, OperatorInfo
from reportgen.suite.expand import expand
from reportgen.suite.reader import read_suite


@dataclass(frozen=True)
class Checked:
    """The cases of a valid suite, on each kind of device."""

    cpu: list[Case]
    gpu: list[Case]


def check(suite: Place | None = None) -> Checked:
    """Validate a suite and its plugins, on any machine. Raises InputError."""
    loaded = read_suite(suite_path(suite))
    with pool_for(loaded, "auto") as pool:
        _, catalogue = describe(pool)
    return Checked(expand(loaded, catalogue, "cpu"), expand(loaded, catalogue, "gpu"))


def list_operators(suite: Place | None = None) -> list[OperatorInfo]:
    """The catalogue, and with a suite its plugins' operators too."""
    plugins = [] if suite is None else read_suite(suite_path(suite)).plugins
    with Pool("auto", 1, plugins) as pool:
        return list(describe(pool)[1].values())
