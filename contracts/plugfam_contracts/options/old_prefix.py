"""Finds the documented environment variables that have an old prefix, where Git no longer shows the rename."""

from collections import defaultdict

from plugfam.rules import Package, once
from plugfam.surface.options.claims import variable_claims
from plugfam.surface.options.environment import variables

_MIN_VARIABLES = 3  # fewer may differ in one word by chance, as `AWS_ACCESS_KEY` and `AWS_SECRET_KEY` do


@once
def with_old_prefix(package: Package) -> set[str]:
    """Returns the variables like `ACME_SYNC_PORT`, if the source reads several of them under a prefix like `ACME_X`."""
    read = variables(package).keys()
    documented = {claim.key.value for claim in variable_claims(package)}
    prefixes_by_ending = defaultdict(list)
    for name in read:
        prefix, ending = _split(name)
        prefixes_by_ending[ending].append(prefix)

    names_by_rename = defaultdict(set)
    for name in documented - read:
        old_prefix, ending = _split(name)
        for new_prefix in prefixes_by_ending[ending]:
            if ending and old_prefix[0] == new_prefix[0]:  # with another first word, it may be another program's
                names_by_rename[old_prefix, new_prefix].add(name)
    return {name for names in names_by_rename.values() if len(names) >= _MIN_VARIABLES for name in names}


def _split(name: str) -> tuple[tuple[str, ...], str]:
    """Returns the first two words, and the rest: `("ACME", "SYNC")` and `MAX_AGE` for `ACME_SYNC_MAX_AGE`."""
    words = name.split("_")
    return tuple(words[:2]), "_".join(words[2:])
