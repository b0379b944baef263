"""Runs the checkout's command line."""

import subprocess
from pathlib import Path

ENTRY = Path(__file__).resolve().parents[2] / "src/cli/mod.ts"
FEWBITS = ["deno", "run", "--allow-all", str(ENTRY)]


def fewbits(*args: str | Path) -> str:
    """What a command prints. It must succeed."""
    done = subprocess.run([*FEWBITS, *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
