"""The rules that report why a plugin did not load. A `visit` records what one version of a host showed of it."""

import re

from plugfam.live.visit import Visit, visits_of
from plugfam.rules import AGREES, Package, Problem, Span, Verdicts, join
from plugfam.surface import hosts
from plugfam_contracts.live.each_host import contract, host_of, in_each_host

# How a compiler names a place: src/a.ts:9:11, or src/a.ts(9,11)
_PATH_AND_LINE = re.compile(r"(?<![\w./-])(?P<path>\w[\w./-]*\.\w+)[:(](?P<line>\d{1,9})\b")
_SIGNS_OF_SYNTAX_ERROR = ("errors building", "BuildMessage", "SyntaxError")


@contract.rule("outside-range")
@in_each_host
def outside_range(package: Package, visit: Visit) -> Verdicts:
    """A host is outside the plugin's range, so the plugin is not run there.

    The range says what the plugin supports. Only its author can widen that.

    With `--host 2.3.0`, the range `>=2.2.0 <2.3.0` fails and `>=2.2.0 <2.4.0` passes.
    """
    if visit.stop_reason == "outside-range":
        stated_range = hosts.ranges(package)[0]  # `live` goes by the first range, and any others repeat it.
        hint = "To support it, widen the range here, run `plugfam check --fix` for the docs, and run this again."
        yield Problem(stated_range.node.span, f"outside the range `{visit.cause}`", hint, subject=visit.version)


@contract.rule("not-built")
def not_built(package: Package) -> Verdicts:
    """The package's release tree cannot be built.

    `live` installs what `release` would tag: a copy of the workspace is installed, built and packed.

    `"main": "dist/index.js"` fails where Git ignores dist/, and passes once a `build` script makes that file.
    """
    for visit in visits_of(package):
        if visit.stop_reason == "not-built":
            at = _line_named_in(package, visit.cause) or package.span
            # The error starts with the package's name, or its folder's, which the finding shows already.
            cause = visit.cause.removeprefix(f"{package.name}: ").removeprefix(f"{package.folder.name}: ")
            yield Problem(at, f"This cannot be built: {cause}", "Fix that: a release would fail on it too.")
            return  # One build serves all hosts.


def _line_named_in(package: Package, output: str) -> Span | None:
    """Returns the first line of the package's files that a compiler's output names."""
    for found in _PATH_AND_LINE.finditer(output):
        path = join(".", found["path"].removeprefix(f"{package.path}/"))  # now from the package's folder
        if not package.has(path):
            continue
        source = package.binary(path)
        line_number = int(found["line"])
        if 1 <= line_number <= len(source.line_starts):
            offset = source.line_starts[line_number - 1]
            line = source.span(offset, offset).lines
            without_line_break = source.data[line.start : line.end].rstrip()
            return source.span(line.start, line.start + len(without_line_break))
    return None


@contract.rule("no-host")
@in_each_host
def no_host(package: Package, visit: Visit) -> Verdicts:
    """A host cannot be downloaded or started.

    The plugin cannot be tested without its host, so this is an error and not a skip.

    `TESTED_HOSTS = ["2.2.999"]` fails, since npm has no such release. `["2.2.5"]` passes.
    """
    if visit.stop_reason == "no-host":
        hint = "Check the version and npm's registry, or point the `live.binaries` setting at a binary."
        yield Problem(_tested_version_span(package, visit), visit.cause, hint, subject=visit.version)


def _tested_version_span(package: Package, visit: Visit) -> Span:
    """Returns where the package lists the version, or its manifest for a version that only `--host` names."""
    for tested_list in host_of(package, visit).tested_lists(package):
        for item in tested_list:
            if item.text == visit.version:
                return item.span
    return package.span


@contract.rule("refused")
@in_each_host
def refused(package: Package, visit: Visit) -> Verdicts:
    """The host refuses to install the plugin from a clone.

    In Claude Code, a manifest whose `version` is the number `1` fails. The text `"1.0.0"` passes.
    """
    if visit.stop_reason == "refused":
        manifest = host_of(package, visit).manifest
        at = package.binary(manifest).span() if package.has(manifest) else package.span
        message = f"the host refuses to install it: {visit.cause}"
        yield Problem(at, message, "Fix that cause: users would get the same refusal.", subject=visit.version)


@contract.rule("not-discovered")
@in_each_host
def not_discovered(package: Package, visit: Visit) -> Verdicts:
    """The host finds no plugin in the installed package.

    The host shows no error for this, so users would install the plugin and find that it does nothing.

    A package with only lib/plugin.js fails, and passes with `"main": "lib/plugin.js"`.
    """
    if visit.stop_reason == "not-discovered":
        hint = "Name the entry in `main` and `exports`, or put an index.js at the root, and see that it ships."
        yield Problem(_entry_span(package), "the plugin is not discovered", hint, subject=visit.version)


def _entry_span(package: Package) -> Span:
    entry = package.manifest["exports"]["."] or package.manifest["exports"] or package.manifest["main"]
    return entry.span if entry else package.span


@contract.rule("not-activated")
@in_each_host
def not_activated(package: Package, visit: Visit) -> Verdicts:
    """The host discovers the plugin, but cannot install, import or set it up.

    OpenCode 1 does not say whether a plugin is active. So plugfam checks that it imported the plugin's entry file, and
    looks for an error in its log and its events.

    In OpenCode 2, `export default async () => ({})` fails and `export default { id, setup }` passes.
    """
    if not visit.stop_reason:  # The plugin loaded, which counts as a check that passed.
        yield AGREES
    if visit.stop_reason != "not-activated":  # Each other reason has a rule of its own.
        return
    message = f"discovered, but not activated: {visit.cause}"
    syntax_error = _syntax_error_span(package, visit.cause)
    if syntax_error:
        yield Problem(syntax_error, message, "Fix the syntax here.", subject=visit.version)
    else:
        hint = "Fix that cause. If the plugin needs options to load, give them in the `live.options` setting."
        yield Problem(_entry_span(package), message, hint, subject=visit.version)


def _syntax_error_span(package: Package, cause: str) -> Span | None:
    """Returns the place of the syntax error, if the host's `cause` is one. The host itself gives no line number."""
    if not any(sign in cause for sign in _SIGNS_OF_SYNTAX_ERROR):
        return None
    modules = package.program.modules
    named_modules = [module for module in modules if f'/{package.relative(module.source)}"' in cause]
    for module in named_modules or modules:  # If the host names no source file, any of them may be the one.
        error = module.syntax_error_in(module.root)
        if error:
            return error
    return None


@contract.rule("host-lost")
@in_each_host
def host_lost(package: Package, visit: Visit) -> Verdicts:
    """The host hangs or crashes when it runs this plugin alone.

    A host hangs if a request takes over `live.timeout` seconds, 30 by default. The other packages get a new host.

    A `setup` that calls `process.exit(1)` fails. One that returns passes.
    """
    if visit.stop_reason == "host-lost":
        message = f"the host fails with this plugin: {visit.cause}"
        hint = "Look for an endless loop, a wait on the network or a `process.exit`. "
        hint += "If it is slow, raise `live.timeout`."
        yield Problem(_entry_span(package), message, hint, subject=visit.version)
