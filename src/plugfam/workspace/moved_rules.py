"""Knows the findings that an earlier release reported under another id, so that an old ignore still silences them."""

import posixpath
from collections.abc import Callable

from plugfam.model import Finding, Record


class MovedRule(Record):
    old_id: str
    new_contract: str
    once_reported: Callable[[Finding], bool]  # whether the old rule reported what is now this finding
    is_gone: bool  # if not, the old rule still reports other things


def _is_stale_agent_zero_badge(finding: Finding) -> bool:
    """Whether the finding says that a README's version badge differs from plugin.yaml."""
    if finding.rule != "package/version-drift" or posixpath.basename(finding.at.path).lower() != "readme.md":
        return False
    return any(posixpath.basename(place.path) == "plugin.yaml" for place in finding.related)


def _is_hook_that_cannot_run(finding: Finding) -> bool:
    """Whether `hooks/cannot-run` once reported this finding: that a hook cannot run, or that its script is missing."""
    if posixpath.basename(finding.at.path) not in ("hooks.json", "settings.json"):  # say, an MCP server's
        return False
    if finding.rule == "parts/may-not-start":  # that rule has other messages too, which are new
        return finding.message == f"{finding.subject} is missing"
    return finding.rule == "parts/cannot-run"


MOVED_RULES = (
    MovedRule("agent-zero/stale-badge", "package", _is_stale_agent_zero_badge, is_gone=True),
    MovedRule("hooks/cannot-run", "parts", _is_hook_that_cannot_run, is_gone=False),
    MovedRule("changelog/bad-date", "changelog", lambda finding: finding.rule == "changelog/no-date", is_gone=False),
)
GONE_RULES = [moved.old_id for moved in MOVED_RULES if moved.is_gone]
# An older config may have ignores of these that match nothing now. `bad-date` once reported each undated release.
RULES_WITH_SPARE_IGNORES = [*GONE_RULES, "changelog/bad-date"]


def moved_from(name: str) -> list[MovedRule]:
    """Returns the moved rules that an ignore of `name` may mean. `name` is a rule's id or a contract's name."""
    return [moved for moved in MOVED_RULES if name in (moved.old_id, moved.old_id.partition("/")[0])]
