import os
import subprocess
from pathlib import Path

import pytest

from ...kit.tests.plumbing import installed  # noqa: F401


@pytest.fixture(scope="session")
def plugin(built_plugin):
    return built_plugin(Path(__file__).parents[1])


@pytest.fixture(scope="session")
def git():
    def run(folder, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", *identity, *args], cwd=folder, env=env, check=True, capture_output=True)

    return run
