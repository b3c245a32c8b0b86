"""Finds contracts by their entry points, imports only those that are asked for, and resolves --select and --ignore."""

from collections.abc import Mapping, Sequence
from functools import cache

from plugfam import extensions
from plugfam.model import Refusal
from plugfam.rules import Contract
from plugfam.similar import did_you_mean

LIVE = "live"  # the one contract that runs a package's code, so `check` never does
# The order of the report's columns; any other contract follows, by name. --changed knows what these contracts read.
ORDER = (
    "icons",
    "codes",
    "hosts",
    "scripting",
    "package",
    "changelog",
    "tools",
    "access",
    "options",
    "skills",
    "jelly",
    "blocks",
    "copies",
    "facts",
    "agent-zero",
    "marketplace",
    "hooks",
    "parts",
)

# What the engine itself reports, under any contract's name.
ENGINE_RULES = {
    "unreadable": "A file that the contract needs is missing, does not parse, or is past a limit.",
    "required": "`require` names the contract, but the package has not adopted it, or a part of it was not compared.",
    "crashed": "A rule raised an exception. That is a fault of the rule, and the run exits with 2.",
}
UNUSED_IGNORE = "config/unused-ignore"
UNCHECKED_PLUGIN = "config/unchecked-plugin"
# What it reports of the run as a whole.
RUN_RULES = {
    UNUSED_IGNORE: "An ignore matched nothing, although its rule ran. Remove it.",
    UNCHECKED_PLUGIN: "A plugin is in no package that plugfam checks, or a folder could not be searched for plugins.",
}
MISSING_NOTE = "release/missing-note"
# What `check --changed` warns of, since only a branch shows it.
BRANCH_RULES = {
    MISSING_NOTE: "A branch changes what a package ships, and adds neither an Unreleased entry nor a changeset.",
}

# By contract, the ids of the rules to run. None means all of them, which need not be imported to say so.
Selection = Mapping[str, list[str] | None]


@cache
def _entry_points() -> dict[str, extensions.EntryPoint]:
    registered = extensions.registered(extensions.CONTRACTS)
    ordered_names = [name for name in ORDER if name in registered]
    ordered_names += sorted(name for name in registered if name not in ORDER)
    return {name: registered[name] for name in ordered_names}


def names() -> list[str]:
    return list(_entry_points())


def offline_names() -> list[str]:
    """The contracts that `check` runs."""
    return [name for name in names() if name != LIVE]


def has_third_party_contracts() -> bool:
    return any(name not in ORDER for name in offline_names())


@cache
def load(name: str) -> Contract:
    """Imports the contract of that name. Raises Refusal if its entry point is broken."""
    entry = _entry_points()[name]
    try:
        contract = entry.load()
    except Exception as error:
        raise Refusal(f"The contract `{name}` cannot be loaded from {entry.value}: {error!r}") from error
    if not isinstance(contract, Contract) or contract.name != name:
        raise Refusal(f"The entry point `{name}` must point at a Contract of that name, and {entry.value} is none.")
    return contract


def rule_ids(contract: str) -> list[str]:
    return [rule.id for rule in load(contract).rules]


def exists(identifier: str) -> bool:
    """Whether it is a contract's name, as `icons`, or a rule's id, as `icons/malformed`."""
    contract, _, rule = identifier.partition("/")
    if contract not in names():
        return False
    # The engine reports some rules, such as `icons/unreadable`, under every contract's name.
    return not rule or rule in ENGINE_RULES or identifier in rule_ids(contract)


def describe_unknown(identifier: str) -> tuple[str, str]:
    """Returns the message and the hint for an identifier that does not exist."""
    contract = _contract_of(identifier)
    if contract in names():
        known = rule_ids(contract)
    else:
        known = names()
        for name in names():
            known += rule_ids(name)
    hint = did_you_mean(identifier, known) + "`plugfam explain` lists them."
    return f"No contract or rule is named `{identifier}`", hint


def refuse_unknown(identifier: str) -> None:
    if not exists(identifier):
        message, hint = describe_unknown(identifier)
        raise Refusal(f"{message}. {hint}")


def select(wanted: Sequence[str] = (), unwanted: Sequence[str] = ()) -> Selection:
    """Returns the ids of the rules to run, by contract. None in place of the ids means all of the contract's rules.

    `wanted` has the names given to --select, where none means all. `unwanted` has those given to --ignore.
    """
    for identifier in (*wanted, *unwanted):
        refuse_unknown(identifier)
    wanted_contracts = {_contract_of(identifier) for identifier in wanted}
    if LIVE in wanted_contracts:
        raise Refusal("`check` runs none of a package's code. Run `plugfam live` for that contract.")

    selection: dict[str, list[str] | None] = {}
    for name in offline_names():
        if name in unwanted or (wanted and name not in wanted_contracts):
            continue
        is_wanted_whole = not wanted or name in wanted
        has_unwanted_rule = name in map(_contract_of, unwanted)
        if is_wanted_whole and not has_unwanted_rule:
            selection[name] = None  # not a list of ids, which would import the rules even if every package skips them
            continue
        chosen = [rule_id for rule_id in rule_ids(name) if rule_id not in unwanted]
        if not is_wanted_whole:
            chosen = [rule_id for rule_id in chosen if rule_id in wanted]
        if chosen:
            selection[name] = chosen
    if not selection:
        raise Refusal("--select and --ignore leave no rule to run.")
    return selection


def _contract_of(identifier: str) -> str:
    return identifier.partition("/")[0]
