"""Running git."""

import subprocess
from pathlib import Path
from typing import Any


def ask_git(folder: Path, *arguments: str) -> str | None:
    """git's answer, or None where there is no git, no repository or no answer."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(folder), *arguments],
            capture_output=True,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
        )
    except OSError:
        return None
    return done.stdout.strip() if done.returncode == 0 else None


def provenance(folder: Path) -> dict[str, Any]:
    """The manifest's `commit` and `dirty`."""
    commit = ask_git(folder, "rev-parse", "--verify", "HEAD")
    return {
        "commit": commit,
        "dirty": bool(commit and ask_git(folder, "status", "--porcelain", "--untracked-files=no")),
    }
