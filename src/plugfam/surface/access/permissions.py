"""Works out what a list of OpenCode's permission rules decides, and how the docs' list differs from the plugin's."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from plugfam.model import Record

RULE_FIELDS = ("action", "resource", "effect")


class PermissionRule(Record):
    action: str
    resource: str
    effect: str

    @property
    def key(self) -> tuple[str, str]:
        """What the rule is about, whatever its effect."""
        return self.action, self.resource

    @property
    def label(self) -> str:
        """What a message calls it."""
        if self.resource == "*":
            return f"`{self.action}`"
        return f"`{self.action}` on `{self.resource}`"


class RuleMismatch(Record):
    printed: PermissionRule | None  # None where the docs lack it
    actual: PermissionRule | None  # None where only the docs have it
    message: str

    @property
    def action(self) -> str:
        """The action of whichever rule there is."""
        rule = self.printed or self.actual
        assert rule
        return rule.action


class Permissions:
    """A list of rules, indexed by action, since a block may have a thousand."""

    def __init__(self, rules: Sequence[PermissionRule]) -> None:
        """Notes the positions of the rules by action, so that `deciding_rule` need not try each of them."""
        self._rules = rules
        self._wildcard_indexes: list[int] = []
        self._indexes_by_action: dict[str, list[int]] = defaultdict(list)
        for index, rule in enumerate(rules):
            if "*" in rule.action or "?" in rule.action:
                self._wildcard_indexes.append(index)
            else:
                self._indexes_by_action[rule.action].append(index)

    def deciding_rule(self, action: str, resource: str) -> PermissionRule:
        """Returns the rule that decides. As in OpenCode, that is the last to match, and with none the user is asked."""
        candidates = self._wildcard_indexes + self._indexes_by_action[action]
        for index in sorted(candidates, reverse=True):
            rule = self._rules[index]
            if matches(rule.action, action) and matches(rule.resource, resource):
                return rule
        return PermissionRule("*", "*", "ask")


def matches(pattern: str, text: str) -> bool:
    """Whether the text matches OpenCode's pattern: `*` is any run, `?` one character, and a final ` *` is optional."""
    if pattern in (text, "*", f"{text} *"):
        return True
    return fnmatchcase(text, pattern.replace("[", "[[]"))  # To OpenCode, a bracket is a plain character.


def compare(printed: Sequence[PermissionRule], actual: Sequence[PermissionRule]) -> list[RuleMismatch]:
    """How two blocks differ in their rules or, where those are the same, in what their order decides."""
    if list(printed) == list(actual):
        return []
    return _differing_rules(printed, actual) or _misplaced_rules(printed, actual)


def _differing_rules(printed: Sequence[PermissionRule], actual: Sequence[PermissionRule]) -> list[RuleMismatch]:
    """Returns each rule that the docs lack, that only the docs have, or that they print with another effect."""
    printed_by_key = {rule.key: rule for rule in printed}
    actual_by_key = {rule.key: rule for rule in actual}
    mismatches = []
    for key, rule in actual_by_key.items():
        if key not in printed_by_key:
            mismatches.append(RuleMismatch(printed=None, actual=rule, message=f"The rule for {rule.label} is missing"))
    for key, rule in printed_by_key.items():
        actual_rule = actual_by_key.get(key)
        if actual_rule is None:
            message = f"The plugin has no rule for {rule.label}"
            mismatches.append(RuleMismatch(printed=rule, actual=None, message=message))
        elif rule != actual_rule:
            message = f"{rule.label} is `{rule.effect}` here, but the plugin's rule is `{actual_rule.effect}`"
            mismatches.append(RuleMismatch(rule, actual_rule, message))
    return mismatches


def _misplaced_rules(printed: Sequence[PermissionRule], actual: Sequence[PermissionRule]) -> list[RuleMismatch]:
    """Returns a mismatch for each rule that is printed in a place where it changes a decision.

    The last rule that matches wins. So `acme_*: deny` overrules `acme_get: allow` if it is printed after that rule.
    """
    as_printed = Permissions(printed)
    as_actual = Permissions(actual)
    printed_by_key = {rule.key: rule for rule in printed}
    by_wider_rule: dict[PermissionRule, RuleMismatch] = {}
    for rule in printed_by_key.values():
        winner = as_printed.deciding_rule(rule.action, rule.resource)
        should_win = as_actual.deciding_rule(rule.action, rule.resource)
        if winner.effect == should_win.effect:
            continue
        message = f"{winner.label} comes after {should_win.label}, so `{winner.effect}` wins over `{should_win.effect}`"
        # A misplaced wildcard may overrule many rules, and gets one mismatch. It is whichever winner is not `rule`.
        wider_rule = should_win if winner == rule else winner
        by_wider_rule.setdefault(wider_rule, RuleMismatch(winner, should_win, message))
    return list(by_wider_rule.values())
