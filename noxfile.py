"""plugfam's own sessions. They need nothing but nox, Node.js and git."""

import os
import sys
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).parent / "src"))  # plugfam is not installed where nox runs

import plugfam.nox
from plugfam.nox import PYTHON, MissingProgram, actionlint_programs, environment, program

PYPROJECT = nox.project.load_toml("pyproject.toml")
CONTRACTS = PYPROJECT["project"]["entry-points"]["plugfam.rules"]
PYTEST = ("pytest", "--numprocesses=auto", "--dist=loadfile")
# a0-github imports Agent Zero, which is on no index.
A0_HOST_IS_ABSENT = ("--ignore-missing-imports", "--allow-subclassing-any")

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # with it, an editable install compiles every module at every run
nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "none"


def install_plugfam(session: nox.Session, group: str = "") -> Path:
    """Installs this checkout, with a group of development tools. Returns the folder of their programs."""
    tools = nox.project.dependency_groups(PYPROJECT, group) if group else ()
    # An editable install follows the code, but not a change of dependencies, entry points or packages.
    packaging = repr((PYPROJECT["project"], PYPROJECT["tool"]["setuptools"]))
    return environment(session, group or "plugfam", "--editable", ".", *tools, sources_hash=packaging)


def use_tools(session: nox.Session, group: str) -> None:
    """Puts plugfam and a group of development tools first on the PATH."""
    programs_folder = install_plugfam(session, group)
    os.environ["PATH"] = str(programs_folder) + os.pathsep + os.environ["PATH"]


def python_with_plugfam(session: nox.Session) -> str:
    return str(install_plugfam(session) / PYTHON)


plugfam.nox.register(python_with_plugfam, CONTRACTS)


@nox.session(default=False)
def tests(session: nox.Session) -> None:
    """The tests that need only Python, Node.js and git. Arguments after -- go to pytest."""
    use_tools(session, "tests")
    no_hosts = {"PLUGFAM_CACHE": os.devnull}  # a test that would download a host fails instead
    session.run(*PYTEST, "-m", "not live", *session.posargs, env=no_hosts)


@nox.session(name="tests-live", default=False)
def tests_live(session: nox.Session) -> None:
    """The tests that need real hosts, actionlint, gh or tmux. Arguments after -- go to pytest."""
    use_tools(session, "tests")
    try:
        programs = list(actionlint_programs(session))
        if not selects_only_toolkit_tests(session.posargs):  # only the plugins' tests need these
            programs.append(program(session, "gh", conda="gh"))
            programs.append(program(session, "tmux", conda="tmux"))
    except MissingProgram as error:
        session.error(str(error))
    for path in programs:
        os.environ["PATH"] += os.pathsep + str(Path(path).parent)
    session.run(*PYTEST, "-m", "live", *session.posargs)


def selects_only_toolkit_tests(pytest_arguments: list[str]) -> bool:
    """Whether the arguments name paths under tests/, and none under packages/."""
    top_folders = {argument.split("/")[0] for argument in pytest_arguments}
    return "tests" in top_folders and "packages" not in top_folders


@nox.session(default=False)
def lint(session: nox.Session) -> None:
    """Lint and type-check all code and workflows, and check that the rule reference is up to date."""
    use_tools(session, "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("mypy", "packages/commit-nudge/install.py", "packages/commit-nudge/templates/.hooks/commit-nudge.py")
    session.run("mypy", *A0_HOST_IS_ABSENT, "--exclude=/tests/", "packages/a0-github")
    session.run("lint-imports", "--no-cache")
    session.run("zizmor", "--offline", ".github", "action.yml")
    session.run("python", "docs/generate.py", "--check")
    session.run("npm", "ci", "--ignore-scripts", silent=True)
    session.run("npm", "run", "lint")


@nox.session(default=False)
def docs(session: nox.Session) -> None:
    """Write the reference of rules, settings and commands."""
    session.run(python_with_plugfam(session), "docs/generate.py")


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Time plugfam beside publint and skillsaw. Arguments after -- name the parts to run."""
    use_tools(session, "bench")
    session.run("python", "benchmarks/run.py", *session.posargs)
