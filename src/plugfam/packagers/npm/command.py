"""The one place that runs npm, so the user's registry settings hold for everything that plugfam fetches."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from plugfam.packagers import ArtifactError
from plugfam.packagers.subprocesses import run_to_end
from plugfam.readers.regex import Regex
from plugfam.workspace import git

# What `publish` writes with. npm never gets them, since npm 10 runs some scripts even under --ignore-scripts.
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")

# The settings that shape an install, as npm 11 has them. Only a project's own .npmrc may differ.
_INSTALL_DEFAULTS = {
    "allow-git": "all",  # npm 12 refuses Git and tarball specs by default. The hosts install both.
    "allow-remote": "all",
    "bin-links": "true",
    "dry-run": "false",
    "global": "false",
    "install-links": "false",
    "install-strategy": "hoisted",
    "legacy-peer-deps": "false",
    "location": "user",
    "package-lock": "true",
    "package-lock-only": "false",
    "strict-peer-deps": "false",
}
# npm_config_registry, npm_config_//host/:_authToken, NPM_CONFIG_CACHE: how to reach a registry, not what to install
_CONNECTION_VARIABLE = Regex(
    r"npm_config_(.*registry|//.*|_auth.*|.*proxy|ca|cafile|cert|key|strict.ssl|cache|.*offline|fetch.*|.*config)",
    re.IGNORECASE,
)

# What npm and Node.js print around the cause of a failure.
_NOISE = Regex(
    r"^npm error (Usage:|Lifecycle script|A complete log).*(\nnpm error.*)*"  # the help or summary at the end
    r"|^npm (warn|notice) .*\n?"  # npm warn deprecated …
    r"|^npm error ?"  # the prefix of each line that matters
    r'|^\{\n  "error": (?s:.*?)^\}'  # with --json, the same error again
    r"|^> \S+ \S+\n> .*"  # a script's banner
    r"|^node:child_process:\d+$(?s:.*?)^Node\.js v.*"  # a wrapper, such as esbuild's, that dies after its program
    r"|^ +at .*\n?|^Node\.js v.*",  # a stack, and the version below it
    re.MULTILINE,
)
_SEVERAL_BLANK_LINES = Regex(r"\n{3,}")

# Three tries, half a second apart, of at most five seconds each.
_QUICK_TRIES = ("--fetch-retries=2", "--fetch-retry-mintimeout=500", "--fetch-retry-factor=1", "--fetch-timeout=5000")
# "code ECONNREFUSED", "network timeout at: https://…". A reset connection is an answer: the next one may hold.
_NO_ANSWER = Regex(r"code (ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ETIMEDOUT)\b|network timeout")


class NpmError(ArtifactError):
    """npm failed or is not installed. The message holds what npm said, less its usage text and stacks."""


def install(*args: str | Path, cwd: Path) -> None:
    """Run `npm install` or `npm ci`: no script runs, and the user's settings say only how to reach the registries."""
    env = {name: value for name, value in _user_environment().items() if not _is_install_setting(name)}
    # npm's defaults override the user's .npmrc, so that every machine installs the same. The project's own .npmrc wins.
    own_settings = _keys_of_npmrc(cwd / ".npmrc")
    # They are set as variables, since npm 12 refuses a flag that it does not know, and older ones lack some of these.
    for key, value in _INSTALL_DEFAULTS.items():
        if key not in own_settings:
            env[f"npm_config_{key.replace('-', '_')}"] = value
    # npm 10 runs a linked folder's `prepare` despite --ignore-scripts, and the script could read the registry's token.
    # With `true` as its shell, a script does nothing.
    does_nothing = shutil.which("true")
    if does_nothing:
        env["npm_config_script_shell"] = does_nothing
    run(*args, "--ignore-scripts", "--include=dev", "--include=optional", "--include=peer", cwd=cwd, env=env)


def download(spec: str, *args: str | Path, cwd: Path) -> None:
    """Runs `npm install SPEC`. Where the registry is out of reach, it fails soon, or makes do with npm's cache.

    npm retries a request for over a minute, which sees a download through a registry's bad moment. So the retries stay,
    unless the registry does not answer at all.
    """
    retries = [] if _registry_answers(spec, cwd) else ["--fetch-retries=0"]
    install("install", spec, *args, *retries, cwd=cwd)


def _registry_answers(spec: str, cwd: Path) -> bool:
    """Whether the spec's registry gives any answer, even an error, in a few quick tries."""
    # `ping` knows only the default registry, and a scope may have its own.
    question = ["dist-tag", "ls", spec] if spec.startswith("@") else ["ping"]
    with TemporaryDirectory() as empty_cache:  # npm would fall back on a cached answer.
        try:
            run(*question, "--prefix", cwd, "--cache", empty_cache, *_QUICK_TRIES, cwd=cwd)
        except NpmError as error:
            return not _NO_ANSWER.search(str(error))
    return True


def run_script(name: str, cwd: Path, env: Mapping[str, str]) -> None:
    """Runs a script of package.json offline, with its `pre` and `post` scripts."""
    _run_without_user_settings("run", name, "--offline", cwd=cwd, env=env)


def run(*args: str | Path, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """Run npm in `cwd` and return its standard output. `env` is its whole environment, by default the user's."""
    command = [*_command(), *args, "--no-audit", "--no-fund", "--no-update-notifier"]
    done = run_to_end(command, cwd, _user_environment() if env is None else env)
    if done.returncode:
        raise _failure(args, done.stdout + done.stderr)
    return done.stdout


def _failure(args: Sequence[str | Path], output: str) -> NpmError:
    command = str(args[0])
    if command == "run":
        script = args[1]
        command = f"run {script}"
    cause = _NOISE.sub("", output.strip())
    cause = _SEVERAL_BLANK_LINES.sub("\n\n", cause).strip()
    return NpmError(f"`npm {command}` failed:\n{cause or output.strip()}")


def _command() -> list[str]:
    """How to start npm. On Windows it is a batch file, whose shell would read the `^` and `>` of a version range."""
    npm = shutil.which("npm")
    if npm is None:
        raise NpmError("npm is not on PATH: install Node.js")
    if not npm.lower().endswith((".cmd", ".bat")):
        return [npm]
    node = shutil.which("node")
    if node:
        for folder in (Path(npm).parent, Path(node).resolve().parent):
            script = folder / "node_modules/npm/bin/npm-cli.js"
            if script.is_file():
                return [node, str(script)]
    raise NpmError(f"npm's own script is not beside {npm}: put the folder of Node.js itself first on PATH")


def _user_environment() -> dict[str, str]:
    return {name: value for name, value in git.environment().items() if name not in TOKEN_VARIABLES}


def _is_install_setting(variable: str) -> bool:
    """Whether the variable is an npm setting that could change what is installed, and not just where from."""
    return variable.lower().startswith("npm_config_") and not _CONNECTION_VARIABLE.fullmatch(variable)


def _run_without_user_settings(*args: str, cwd: Path, env: Mapping[str, str]) -> str:
    """Runs npm with no user or global .npmrc. Variables say so, since they also bind an npm that a script starts."""
    with TemporaryDirectory() as empty:
        no_files = {f"npm_config_{level}config": str(Path(empty, level)) for level in ("user", "global")}
        return run(*args, cwd=cwd, env={**no_files, **env})


def _keys_of_npmrc(file: Path) -> set[str]:
    if not file.is_file():
        return set()
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return {line.partition("=")[0].strip() for line in lines}
