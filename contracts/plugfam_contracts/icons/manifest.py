"""Checks that package.json lists, exports and ships the plugin's icons."""

import re

from plugfam.readers import schema
from plugfam.readers.data import Node, show
from plugfam.rules import AGREES, Edit, Package, Problem, RuleSet, Span, Verdicts, join, must_ship
from plugfam.rules.compare import fits
from plugfam.surface import icons
from plugfam.surface.icons import SVG_PATH
from plugfam_contracts.icons import assets
from plugfam_contracts.icons.assets import Icon

rules = RuleSet()

_NOTICE_WORDS = rb"(?i)affiliated|trademark"  # "Not affiliated with Acme.", "Acme is a trademark of Acme Ltd."
# What leads up to the vendor's name, in one sentence: "not affiliated with or endorsed by "
_NOT_AFFILIATED = r"not affiliated with\b[^.]{0,80}?"


@rules.rule("malformed")
def malformed(package: Package) -> Verdicts:
    """An icon or vendor declaration has the wrong shape.

    The shape is `schemas/icons.json`. A vendor is optional: a plugin that wraps no product has none.
    """
    return fits(package.manifest, schema.shipped("icons"))


@rules.rule("misdeclared", fixable=True)
def misdeclared(package: Package) -> Verdicts:
    """The manifest does not declare exactly the family's icons.

    Hosts pick an icon by these entries: the SVG first, then each PNG from small to large, each with its media type
    and size. The sizes are the keys of the `icons.png-bytes` setting.
    """
    declared = icons.section(package)["icons"]
    if _is_malformed(package, declared):  # `icons/malformed` reports it
        return

    declared_paths = [entry["src"].text for entry in declared]
    required_paths = icons.paths(package)
    if declared_paths != required_paths:
        message = f"`{declared.name}` lists {', '.join(declared_paths) or 'nothing'}"
        hint = f"List {', '.join(required_paths)}, in that order."
        yield Problem(declared.key_span, message, hint, edits=_edits_to_complete_list(package, declared))

    for icon in assets.required_icons(package):
        if not icon.entry:  # the problem above reports that the list lacks it
            continue
        for key, value in _required_entry(package, icon).items():
            yield _check_value(icon.entry[key], value, icon.path)


def _is_malformed(package: Package, node: Node) -> bool:
    """Whether `icons/malformed` reports this node, or a part of it."""
    violations = schema.shipped("icons").violations(package.manifest)
    return any(violation.node.name.startswith(node.name) for violation in violations)


def _edits_to_complete_list(package: Package, declared: Node) -> list[Edit]:
    """Completes and sorts the list of icons, unless that would drop an entry."""
    declared_paths = [entry["src"].text for entry in declared]
    required_paths = icons.paths(package)
    has_other_path = any(path not in required_paths for path in declared_paths)
    has_repeat = len(set(declared_paths)) < len(declared_paths)
    if has_other_path or has_repeat:
        return []

    # With `|`, each key that the manifest's entry already has wins.
    entries = [_required_entry(package, icon) | icon.entry.mapping for icon in assets.required_icons(package)]
    declared_count = len(declared_paths)
    if declared and declared_paths == required_paths[:declared_count]:  # only the end of the list is missing
        # Appending one entry keeps the layout of the others. `--fix` runs in rounds, and each adds one more.
        return [declared.append(entries[declared_count])]
    return [declared.set(entries)]


def _required_entry(package: Package, icon: Icon) -> dict[str, object]:
    """Returns the icon's entry as the manifest must have it."""
    media_type = "image/png" if icon.is_png else "image/svg+xml"
    if assets.has_capabilities_manifest(package):  # the newer form of package.json has other keys
        return {"src": icon.path, "type": media_type}
    size = f"{icon.size}x{icon.size}" if icon.is_png else "any"
    return {"src": icon.path, "mimeType": media_type, "sizes": [size]}


def _check_value(node: Node, required: object, icon_path: str) -> Problem | None:
    """Compares a value of the manifest with the one that it must have, which the fix writes."""
    if node.value == required:
        return AGREES
    stated = show(node.value) if node else "missing"
    message = f"`{node.name}` is {stated}"
    hint = f"Set it to {show(required)}."
    details = node.name + stated  # so that an ignore covers only this key with this wrong value
    return Problem(node.span, message, hint, subject=icon_path, edits=[node.set(required)], details=details)


@rules.rule("unexported", fixable=True)
def unexported(package: Package) -> Verdicts:
    """`exports` or `jelly.icon` does not point at an icon.

    Other programs import an icon as `my-plugin/icon.svg`. The newest manifests, with `capabilities`, export none.
    """
    if assets.has_capabilities_manifest(package):
        return
    exports = package.manifest["exports"]
    has_subpaths = any(key.startswith(".") for key in exports.mapping)
    if not has_subpaths:
        # There is no fix: once `exports` has one subpath, Node.js hides every file that it does not list.
        hint = f'Add `"exports": {{".": …, "{icons.export_name(SVG_PATH)}": "./{SVG_PATH}", …}}`, with each icon.'
        yield Problem(exports.key_span, "The manifest exports no icons", hint)
        return

    present_paths = [path for path in icons.paths(package) if package.has(path)]  # never point at a missing file
    for path in present_paths:
        target = exports[icons.export_name(path)]
        if target.mapping:  # conditions: { "default": "./assets/icon.svg" }
            target = target["default"]
        yield _check_value(target, f"./{path}", path)

    jelly = package.manifest["jelly"]
    if jelly.mapping and SVG_PATH in present_paths:
        yield _check_value(jelly["icon"], required=SVG_PATH, icon_path=SVG_PATH)


@rules.rule("unshipped", fixable=True)
def unshipped(package: Package) -> Verdicts:
    """An icon is left out of the package.

    `files` must cover each icon, by npm's own rules. npm packs no symbolic link.
    """
    files = package.manifest["files"]
    if not files:
        yield Problem(package.span, "The manifest has no `files`", "List what ships, the icons among it.")
        return
    for icon in assets.required_icons(package):
        yield from _check_ships(package, icon)


def _check_ships(package: Package, icon: Icon) -> Verdicts:
    """Checks that npm packs the icon. The fix adds its path to `files`."""
    path = icon.path
    if package.files.is_link(join(package.path, path)):
        message = f"{path} is a link, which npm leaves out"
    else:
        message = f"`files` leaves out {path}"

    # Finding a place costs a parse, so `must_ship` calls this only for an icon that is left out.
    def where_declared(_path: str) -> list[tuple[Span, str]]:
        return [(icon.entry["src"].span, "declared here")] if icon.entry else []

    return must_ship(package, [path], message=message, related=where_declared, subject=path, fix_by_listing=path)


@rules.rule("mark-without-notice")
def mark_without_notice(package: Package) -> Verdicts:
    """The icon is a vendor's logo, and the README lacks the trademark notice.

    If `vendor.mark` is set, the README must say that the plugin is "not affiliated with" the vendor, and whose
    trademark the name is.
    """
    if not assets.is_vendor_mark(package):
        return
    vendor = icons.section(package)["vendor"]
    vendor_name = vendor["name"].text
    patterns_by_notice = {
        f"not affiliated with {vendor_name}": _NOT_AFFILIATED + re.escape(vendor_name),
        f"{vendor_name} is a trademark of …": "trademark",
    }
    readme_notices = _readme_notices(package)
    for notice, pattern in patterns_by_notice.items():
        if re.search(pattern, readme_notices, re.IGNORECASE):
            yield AGREES
            continue
        at = package.readme.source.span() if package.readme else package.span
        related = [(vendor["mark"].key_span, "the icon is their mark")]
        yield Problem(at, f'The README does not say "{notice}"', "Add that notice.", related)


def _readme_notices(package: Package) -> str:
    """The README's passages on affiliation and trademarks, on one line."""
    if not package.readme:
        return ""
    words = []
    for passage in package.readme.passages(_NOTICE_WORDS):
        words += passage.text.split()
    return " ".join(words)
