"""The icon contract: what the manifest declares, the SVG, and the PNGs drawn from it."""

from plugfam.rules import Contract, RuleSet
from plugfam.surface import icons
from plugfam_contracts.icons import assets


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.icons import manifest, png, svg, svg_safety

    return [manifest.rules, svg_safety.rules, svg.rules, png.rules]


contract = Contract(
    "icons",
    "One SVG and its PNGs: declared, shipped, safe to inline, and alike.",
    applies=icons.is_adopted,
    otherwise="package.json has no `opencode.icons`",
    kinds=["opencode"],
    pictures=assets.pictures,
)
contract.include_later(_import_rules)
