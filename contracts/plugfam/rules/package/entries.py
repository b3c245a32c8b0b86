"""Entry points, and everything that they import, are there after an install."""

import re

from plugfam import shipping
from plugfam.claims import icons
from plugfam.claims import package as claims
from plugfam.claims.package import Entry, Import
from plugfam.rules import AGREES, Contract, Package, Problem, Verdicts

contract = Contract(
    "package",
    "What is installed loads, states one version everywhere, and holds nothing that it should not.",
    applies=lambda package: package.manifest,
    otherwise="there is no package.json or plugin.yaml",
)

_BUILT_IN = re.compile(
    r"#|\w+:|(assert|async_hooks|buffer|bun|child_process|cluster|console|constants|crypto|dgram|diagnostics_channel"
    r"|dns|domain|events|fs|http[2s]?|inspector|module|net|os|path|perf_hooks|process|punycode|querystring|readline|repl"
    r"|stream|string_decoder|sys|timers|tls|trace_events|tty|url|util|v8|vm|wasi|worker_threads|zlib|ws|undici)(/|$)"
)
_GIVEN_BY_OPENCODE_2 = re.compile(r"(@opencode/plugin|effect)(/|$)")
_GIVEN_TO_VIEWS = re.compile(r"(@opencode(-ai)?/plugin|@opentui|solid-js)(/|$)")
_SQUEEZED = [re.compile(rb"""%s(?<!["'`\w$.]%s)["']""" % (word, word)) for word in (b"from", b"import")]


@contract.rule("missing-entry")
def missing_entry(package: Package) -> Verdicts:
    """`main`, `types`, `bin` or `exports` names a file that is not there.

    One in a `dist/` that has not been built yet is not missing, as long as there is a script to build it.
    """
    for node, _, path in _entries(package):
        if package.has(path):
            yield AGREES
        elif not claims.awaits_build(package, path):
            hint = (
                f"The file is spelled `{other}`." if (other := package.find(path)) else "Correct the path, or build it."
            )
            yield Problem(node.span, f"`{node.name}` names {path}, which is not there", hint, subject=path)


@contract.rule("unshipped-entry", fixable=True)
def unshipped_entry(package: Package) -> Verdicts:
    """An entry point is left out of what npm packs.

    It works in the checkout, and is missing from every install. With no `files`, a .gitignore decides what is packed.
    """
    files = package.manifest["files"]
    for node, _, path in _entries(package):
        if shipping.ships(package, path):
            yield AGREES
        elif package.has(path) or claims.awaits_build(package, path):
            is_unlisted = isinstance(files.value, list) and package.has(path) and not path.startswith("../")
            is_certain = is_unlisted and not any(it.text.startswith("!") or it.text == path for it in files)
            related = [(files.span, "what ships")] if files else []
            hint = "List it in `files`, and see that no .npmignore leaves it out."
            edits = [files.append(path)] if is_certain else []
            yield Problem(node.span, f"`{node.name}` names {path}, which does not ship", hint, related, path, edits)


@contract.rule("missing-import")
def missing_import(package: Package) -> Verdicts:
    """Shipped code imports something that an install will not have.

    Imports are followed from each entry point. A file must ship. A library must be built in, be a dependency or a
    required peer, or come from the host: OpenCode 2 supplies `@opencode/plugin` and `effect`, and a view also gets
    `@opentui/*` and `solid-js`. OpenCode 1 supplies no SDK, so a plugin for both imports the SDKs for their types only.
    `require()`, and `import()` of a library, may be optional, and are not judged.
    """
    for entry in [it for it in _entries(package) if it.role != "types"]:
        told = set()
        for each in claims.imports(package, entry):
            name = each.specifier.value
            if not (fault := _why_missing(package, entry, each)):
                yield AGREES
            elif (subject := each.target or name) not in told and claims.is_real(each):
                told.add(subject)
                yield Problem(each.specifier.span, f"`{name}` {fault[0]}", fault[1], subject=name)


@contract.rule("minified-view")
def minified_view(package: Package) -> Verdicts:
    """The terminal view's bundle is minified.

    OpenCode redirects a view's imports to its own modules with a pattern that needs the space in `from "…"`. Without
    it the view does not load. Other bundles may be minified.
    """
    views = {it.path for it in claims.entries(package) if it.role == "view"} | {"dist/tui.js"}
    for path in sorted(filter(package.has, views)) if package.kind == "opencode" else ():
        module = package.program.module(path)
        hits = (hit for scan in _SQUEEZED for hit in scan.finditer(module.source.data))
        if hit := next((it for it in hits if module.at(it.start()).type in ("from", "import")), None):
            hint = "Build this entry without minifying."
            yield Problem(module.source.span(*hit.span()), f"{path} is minified, so OpenCode cannot load it", hint)
        else:
            yield AGREES


def _entries(package: Package) -> list[Entry]:
    """One a file. Icons have their own contract, and nobody installs a private library."""
    if package.kind == "other" and package.manifest["private"].value is True:
        return []
    pictures = {icon.path for icon in icons.icons(package)} if icons.is_adopted(package) else set()
    return list({it.path: it for it in reversed(claims.entries(package)) if it.path not in pictures}.values())[::-1]


def _why_missing(package: Package, entry: Entry, each: Import) -> tuple[str, str] | None:
    specifier, manifest = each.specifier.value, package.manifest
    if each.target:
        is_there = shipping.ships(package, each.target) or not shipping.ships(package, entry.path)
        return None if is_there else ("does not ship", f"List {each.target} in `files`, or bundle it.")
    if specifier.startswith("."):
        is_unbuilt = claims.awaits_build(package, each.path)
        return None if is_unbuilt else ("is not there", "Correct the path, or build again.")
    name = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
    is_optional = manifest["peerDependenciesMeta"][name]["optional"].value is True
    is_hosted = package.kind == "opencode" and entry.role != "bin"
    # OpenCode 1 never loads an entry under another subpath, such as `./v2`.
    is_for_2 = 1 not in claims.generations(package) or (
        claims.is_dual(package) and entry.path != claims.entry_for(package, 1)
    )
    if (
        _BUILT_IN.match(specifier)
        or name == package.name
        or any(manifest[key][name] for key in ("dependencies", "optionalDependencies"))
        or (manifest["peerDependencies"][name] and not is_optional)
        or (is_optional and name not in claims.SDKS.values() and entry.path not in _loaded(package))
        or (is_hosted and is_for_2 and _GIVEN_BY_OPENCODE_2.match(specifier))
        or (is_hosted and entry.role == "view" and _GIVEN_TO_VIEWS.match(specifier))
    ):
        return None
    if name in claims.SDKS.values() and claims.is_dual(package):
        return "is not there in OpenCode 1", "Import it with `import type`, or bundle it."
    return "will not be installed", f"Bundle it, or list {name} in `dependencies`."


def _loaded(package: Package) -> set[str | None]:
    """Whoever imports a further subpath brings its optional peers along; a host does not."""
    return {claims.entry_for(package, generation) for generation in claims.SDKS}
