"""Chooses which scripts of a package.json to run in order to build the package."""

import re
from itertools import zip_longest

from plugfam.packagers import ArtifactError
from plugfam.packagers.package_json import shipping
from plugfam.readers.regex import Regex
from plugfam.surface.entries import BUILD_SCRIPTS, entries
from plugfam.workspace.files import POSSIBLE_BUILD_FOLDERS
from plugfam.workspace.package import Package

# compile, build:js, generate-schema
_BUILDING_NAME = Regex(r"(build|bundle|compile|transpile|dist|make|pack|package|gen|generate|prepublish)\b")
# `esbuild src/index.ts`, `tsc -p .`, `cp a.js dist/`, `node x.js > dist/a.js`; but not `tsc --noEmit`
_BUILDING_COMMAND = Regex(
    r"\b(esbuild|tsup|tsdown|rollup|webpack|ncc|babel|swc|(bun|vite) build|tsc(?!.*--noEmit))\b"
    r"|(\bcp .*|> *|--out\S*[ =]|-o )(\./)?(dist|build|lib|out)\b"
)
# test:unit, typecheck, dev
_OTHER_PURPOSE = Regex(r"test|lint|check|types|clean|dev|watch|start|format|doc|bench|size")
# The whole of a `prepare` that makes no file to ship: `husky`, `npx lefthook install || true`
_INSTALLS_GIT_HOOKS = Regex(
    r"(npx )?(husky|lefthook|simple-git-hooks|pre-commit|git config core\.hooksPath)[\w ./-]*(\|\| *(true|exit 0))?"
)


def to_run(package: Package) -> list[str]:
    """The scripts that `release.build` names, else the usual ones that the package has, in order."""
    commands = {script.key: script.text for script in package.manifest["scripts"] if script.text.strip()}
    configured = package.setting("release", "build")
    if isinstance(configured.value, list):
        names = [node.text for node in configured]
        for name in names:
            if name not in commands:
                raise ArtifactError(f'`release.build` names the script "{name}", which package.json lacks')
        return names

    usual = [name for name in BUILD_SCRIPTS if name in commands and not _INSTALLS_GIT_HOOKS.fullmatch(commands[name])]
    # Without a script of the usual name, the build may hide under another, such as `compile`.
    if "build" not in commands and "bundle" not in commands:
        _refuse_unknown_build(package, commands, usual)
    return _without_repeats(usual, commands)


def _without_repeats(names: list[str], commands: dict[str, str]) -> list[str]:
    """Returns the script names without each one that another of them runs anyway.

    With `"prepack": "npm run build"`, `["build", "prepack"]` gives `["prepack"]`.
    """
    chosen: list[str] = []
    for name, next_name in zip_longest(names, names[1:]):
        # A call from any later script than the next would come too late for the scripts in between.
        callers = [*chosen, next_name] if next_name else chosen
        if not _is_called(name, callers, commands):
            chosen.append(name)
    return chosen


def _is_called(script: str, callers: list[str], commands: dict[str, str]) -> bool:
    # `npm run build`, `npm run -s build` and `pnpm build`; not `npm run build:types` or `npm run build -w other`
    call = rf"\b(run|run-script|pnpm|yarn)( +-\S+)* +{re.escape(script)} *($|&&|;)"
    return any(re.search(call, commands[caller]) for caller in callers)


def _refuse_unknown_build(package: Package, commands: dict[str, str], will_run: list[str]) -> None:
    """Refuses committed output that a script outside `will_run` seems to make, since it may be stale."""
    outputs = _committed_outputs(package)
    # There is no committed output, or a script that will run has a command such as `tsc` that renews it.
    if not outputs or any(_BUILDING_COMMAND.search(commands[name]) for name in will_run):
        return
    builders = [name for name, command in commands.items() if name not in will_run and _seems_to_build(name, command)]
    if not builders or any(_is_called(name, will_run, commands) for name in builders):
        return
    # One example of each is enough for the message.
    output = outputs[0]
    builder = builders[0]
    raise ArtifactError(
        f'{output} may be stale, since the script "{builder}" seems to make it and is not run: '
        f'set `release.build = ["{builder}"]` in plugfam.toml, or `[]` to ship what is committed'
    )


def _committed_outputs(package: Package) -> list[str]:
    """The entry points in a build's folder, and all that ships from dist/."""
    paths = [entry.path for entry in entries(package) if entry.path.partition("/")[0] in POSSIBLE_BUILD_FOLDERS]
    paths += [path for path in package.paths("dist") if shipping.ships(package, path)]
    return [path for path in paths if package.has(path)]


def _seems_to_build(name: str, command: str) -> bool:
    if _OTHER_PURPOSE.search(name):
        return False
    return bool(_BUILDING_NAME.match(name) or _BUILDING_COMMAND.search(command))
