import json
import subprocess
import sys

import pytest

from reportgen.errors import InputError
from reportgen.suite.cases import Settings
from reportgen.suite.reader import read_suite

MM = "benchmarks:\n  - op: mm\n"


def test_defaults_and_empty_keys(write):
    suite = read_suite(write("title:\ndevice: ~\nmeasure: {rounds: }\nroofline:\nplugins:\n" + MM, "gpu_nightly.yaml"))
    assert (suite.name, suite.title, suite.device, suite.settings) == ("gpu_nightly", "Gpu nightly", "auto", Settings())
    assert suite.resolved()["roofline"] == {"dtypes": None, "levels": None, "datasheet": {}}


@pytest.mark.parametrize("title", ["2.10", "695e0514", "no", "010", "2024-01-02", "1:30", "注意力"])
def test_text_stays_as_typed(write, title):
    assert read_suite(write(f"title: {title}\n{MM}")).title == title


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + MM,
        MM.replace("\n", "\r\n").encode("utf-16"),
        f"%YAML 1.1\n---\n{MM}...\n",
        f"---\n{MM}---\n",
        '{"benchmarks": [{"op": "mm"}]}',
        "benchmarks: {op: mm}",
        "benchmarks:\n  - <<: [{op: mm}, {op: relu}]\n",
        "benchmarks:\n  - op: mm\n    <<: {op: relu}\n",
        "benchmarks:\n  - op:\t!!str mm\t# why\n",
    ],
)
def test_other_forms_read_as_the_clean_file(write, content):
    assert read_suite(write(content)).resolved() == read_suite(write(MM)).resolved()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("# only a comment\n", 1, "empty"),
        ("title: a\n", 1, "nothing to measure"),
        ("roofline: false\nbenchmarks: []\n", 2, "nothing to measure"),
        ("- op: mm\n", 1, "expected a map"),
        ("title: a\nbenchmark:\n  - op: mm\n", 2, "Did you mean 'benchmarks'?"),
        (MM + "    dtype: fp32\n    dtype: bf16\n", 4, "given twice, first on line 3"),
        ("benchmarks:\n\t- op: mm\n", 2, "a tab"),
        (MM + "\tdtype: fp32\n", 3, "a tab"),
        ("benchmarks:\n\xa0\xa0- op: mm\n", 2, "U+00A0"),
        ("title:\xa0a\n" + MM, 1, "U+00A0"),
        ("benchmarks:\n  - op:\xa0mm\n", 2, "U+00A0"),
        (f"```yaml\n{MM}```\n", 1, "Markdown fence"),
        (MM + "---\n" + MM, 4, "second YAML document"),
        (MM + "<<<<<<< HEAD\ntitle: a\n", 3, "merge conflict"),
        (MM + "    dtype: [fp32\n    mode: forward\n", 4, "from line 3"),
        (MM + "title: a\x07\n", 3, "U+0007"),
        (MM + "title: !!python/name:os.getcwd\n", 3, "tag"),
        (MM + "title: {{ name }}\n", 3, "Templates"),
        (MM + "title: [a]\n", 3, "not a list"),
        (MM + "rounds: 3\n", 3, "belongs under `measure`"),
        (MM + "    m: 3\n", 3, "under `params`"),
        (MM + "measure: {rounds:3}\n", 3, "space after the colon"),
        (MM + "measure:\n  cache: warm\n  rounds: 0\n", 5, "rounds: '0' is less than 1"),
        (MM + "    mode:\n      - forward\n      - backwards\n", 5, "Did you mean 'backward'?"),
        (MM + "    impl: []\n", 3, "the list is empty"),
        (MM + "    threshold: 2\n", 3, "Write 2%"),
        (MM + "    params: [{m: 1}]\n", 3, "write `cases`"),
        (MM + "    params: {m: [1,024], n: 1, k: 1}\n", 3, "splits a number"),
        (MM + "    params: {m: 4,196, n: 1, k: 1}\n", 3, "no comma in a number"),
        (MM + "    params: {m: 1}\n    cases: [{m: 2}]\n", 2, "both `params` and `cases`"),
        (MM + "  - dtype: fp32\n", 3, "no `op`"),
        (MM + "  - mm\n", 3, "- op: mm"),
        (MM + "plugins: gone.py\n", 3, "no file 'gone.py'"),
        (MM + f"include: {'x' * 300}/y\n", 3, "no file"),
        (MM + "track: [torch>=2]\n", 3, "not a package's name"),
        ("roofline: maybe\n", 1, "true, false or a map"),
        ("roofline:\n  levels: [L1, SRAM]\n", 2, "no memory level 'SRAM'"),
        ("roofline:\n  datasheet:\n    L2: 1 TB/s\n    dram: 3350\n", 4, "no unit"),
        ("roofline:\n  datasheet: {HBM: 1e12, DRAM: 2e12}\n", 2, "DRAM is given twice"),
        ("roofline:\n  datasheet: {vector: {fp32: 1e12, float: 2e12}}\n", 2, "float32 is given twice"),
        ("a: &a [*a]\n", 1, "inside itself"),
        pytest.param("a: " + "[" * 100_000, 1, "limit of 32 levels", id="nesting"),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99)), 33, "32 levels", id="deep"
        ),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 10}]\n" for i in range(20)),
            6,
            "limit of 100,000 values",
            id="aliases",
        ),
    ],
)
def test_an_error_names_the_line_and_the_cause(refusal, text, line, words):
    message = refusal(text)
    assert message.startswith(f"s.yaml:{line}: ")
    assert words in message


def test_errors_come_together_and_are_bounded(refusal):
    message = refusal("titel: a\ndevice: tpu\ndevice: cpu\n" + MM + "    dtype: f33\n")
    assert message.startswith("4 problems")
    assert all(f"s.yaml:{line}: " in message for line in (1, 2, 3, 6))
    for repeated in ("title: a\n" * 500, "".join(f"key{i}: a\n" for i in range(500))):
        assert refusal(repeated).count("s.yaml:") == 20


def test_a_huge_file_is_refused(refusal):
    assert "limit of 1 MiB" in refusal(MM + "#" * 2**20)


def test_includes_merge(write, tmp_path):
    write("", "parts/ops.py")
    write("title: Base\nmeasure: {rounds: 2, threads: 1}\nplugins: ops.py\ntrack: a\n" + MM, "parts/base.yaml")
    write("include: base.yaml\nmeasure: {rounds: 3}\nroofline: {datasheet: {L1: 1e9}}\n", "parts/left.yaml")
    write("include: base.yaml\ndevice: cuda\ntrack: [b, a]\nbenchmarks: [{op: relu}]\n", "parts/right.yaml")
    text = "device: auto\nplugins: parts/ops.py\nroofline: {levels: L1}\nbenchmarks: [{op: gelu}]\n"
    suite = read_suite(write("include: [parts/left.yaml, parts\\right.yaml]\nmeasure: {seconds: 1}\n" + text))
    assert (suite.title, suite.device, suite.track) == ("Base", "auto", ["a", "b"])
    assert suite.settings == Settings(rounds=3, threads=1, seconds=1.0)
    assert suite.plugins == [tmp_path / "parts/ops.py"]
    resolved = suite.resolved()
    assert [benchmark["op"] for benchmark in resolved["benchmarks"]] == [["mm"], ["relu"], ["gelu"]]
    assert resolved["roofline"] == {"dtypes": None, "levels": ["L1"], "datasheet": {"L1": 1e9}}
    assert resolved["plugins"] == ["parts/ops.py"]
    assert str(tmp_path) not in json.dumps(resolved)
    assert read_suite(write("include: s.yaml\nroofline: false\n", "off.yaml")).roofline is None


def test_an_error_in_an_included_file_names_that_file(write, refusal):
    write("\nbenchmarks: [{op: sofmax}]\n", "common.yaml")
    assert refusal("include: common.yaml\n").startswith("common.yaml:2: ")
    assert "Did you mean 'common.yaml'?" in refusal("include: common.yml\n")


def test_include_cycles_and_limits(write, refusal):
    write("include: ./s.yaml\n", "b.yaml")
    assert "b.yaml:1: an include cycle: s.yaml → b.yaml → s.yaml" in refusal("include: b.yaml\n" + MM)
    for i in range(20):
        write(f"include: {i + 1}.yaml\n", f"{i}.yaml")
    assert "limit of 16 levels" in refusal("include: 0.yaml\n")
    assert "limit of 100 files" in refusal(f"include: {[write(MM, f'{i}.yaml') for i in range(100)]}\n")


def test_datasheet_rows(write):
    peaks = "{hbm: 3.35 TB/s, vector: {fp32: 67 TFLOP/s}, matrix: {TF32: 495e12}}"
    roofline = read_suite(write(f"roofline: {{levels: [l2, HBM, DRAM], dtypes: bf16, datasheet: {peaks}}}")).roofline
    assert (roofline.levels, roofline.dtypes) == (["L2", "DRAM"], ["bfloat16"])
    assert [
        [row[key] for key in ("kind", "name", "dtype", "value", "source")] for row in roofline.datasheet_rows()
    ] == [
        ["memory", "DRAM", None, 3.35e12, "datasheet"],
        ["compute", "vector", "float32", 67e12, "datasheet"],
        ["compute", "matrix", "tf32", 495e12, "datasheet"],
    ]


def test_a_missing_suite(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone\.yaml"):
        read_suite(tmp_path / "gone.yaml")


def test_workers_load_cases_with_no_other_package():
    code = "import sys, reportgen.suite.cases; sys.exit('pydantic' in sys.modules or 'yaml' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
