"""What the tests share. They run against the installed package, and its `sqtt` command."""

import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]
SAMPLES = CHECKOUT / "samples"
COMMAND = Path(sysconfig.get_path("scripts")) / "sqtt"


def command(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)


@pytest.fixture(scope="session")
def traces() -> Path:
    """The real traces. Without them a test is skipped, or fails when CI=true."""
    folder = CHECKOUT.parent / "shared/traces"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("the real traces are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def long_trace(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A trace with more tokens than a call reads before it returns."""
    path = tmp_path_factory.mktemp("long") / "long.att"
    command("synth", "--arch", "gfx12", "--size", "3MiB", "-o", path).check_returncode()
    return path
