import pytest

from reportgen.errors import InputError
from reportgen.suite.cases import OperatorInfo
from reportgen.suite.expand import expand
from reportgen.suite.reader import read_suite

SMALL = {"cpu": [{"n": 8}], "gpu": [{"n": 64}, {"n": 128}]}
OPERATORS = [
    OperatorInfo(
        "mm",
        "matmul",
        ["m", "n", "k"],
        impls=["eager", "triton"],
        sizes={"cpu": [{"m": 2, "n": 3, "k": 4}], "gpu": [{"m": 20, "n": 30, "k": 40}]},
        counts=["m", "n", "k"],
    ),
    OperatorInfo("relu", "pointwise", ["n"], impls=["eager", "fused"], sizes=SMALL, counts=["n"]),
    OperatorInfo("gelu", "pointwise", ["n"], {"form": "none"}, sizes=SMALL, choices={"form": ["none", "tanh"]}),
    OperatorInfo("xor", "pointwise", ["n"], sizes=SMALL, dtypes=["int32"], differentiable=False),
    OperatorInfo("softmax", "softmax", ["rows"], {"dim": -1}, sizes={"cpu": [{"rows": 4}]}),
    OperatorInfo("log_softmax", "softmax", ["rows"]),
    OperatorInfo("mine", "custom", ["x"], {"causal": False, "scale": 1.0, "tag": "a", "threads": None}),
]


@pytest.fixture(scope="session")
def catalogue():
    return {info.name: info for info in OPERATORS}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in the current folder, so that messages have short paths."""
    monkeypatch.chdir(tmp_path)

    def write_file(content, name="s.yaml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write_file


@pytest.fixture
def cases_of(write, catalogue):
    return lambda text, kind="cpu", **options: expand(read_suite(write(text)), catalogue, kind, **options)


@pytest.fixture
def refusal(cases_of):
    def message(text, **options):
        with pytest.raises(InputError) as caught:
            cases_of(text, **options)
        return str(caught.value)

    return message
