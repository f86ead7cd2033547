"""The manual's examples, run as they stand."""

import re
import shlex
import subprocess
import sys

import pytest

import reportgen
from tests.running import QUICK, ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found, f"{page} has no {language} example"
    return found


def test_commands(tmp_path):
    for line in "".join(blocks("commands.md", "console")).splitlines():
        cli(*shlex.split(line.removeprefix("$ reportgen")), cwd=tmp_path)
    for program in blocks("commands.md", "python") + blocks("results.md", "python"):
        assert "add/eager/float32" in subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)


def test_plugins(tmp_path):
    (tmp_path / "my_ops.py").write_text("\n".join(blocks("plugins.md", "python")))
    (tmp_path / "suite.yaml").write_text(QUICK + blocks("plugins.md", "yaml")[0] + "  - {op: softmax, impl: by_hand}\n")
    cases = reportgen.run(tmp_path / "suite.yaml", output=tmp_path, rounds=1).cases
    assert set(cases.impl[cases.status == "ok"]) == {"eager", "in_place", "by_hand"}
    assert list(cases.status) == ["ok"] * 5


def test_every_flag_is_in_the_manual():
    manual = (ROOT / "docs" / "commands.md").read_text()
    commands = re.findall(r"^  (\w+) ", cli("--help").stdout.split("Commands:")[1], re.MULTILINE)
    assert len(commands) >= 8
    for command in commands:
        assert f"| `{command}" in manual
        assert not [
            flag for flag in re.findall(r"--[a-z-]+", cli(command, "-h").stdout) if flag not in manual + "--help"
        ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
