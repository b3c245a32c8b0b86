"""Whether two neighbouring sections stand in the right order."""

import datetime
import re

from plugfam import versions
from plugfam.readers.changelog import Section
from plugfam.rules import AGREES, Problem


def name_of(section: Section) -> str:
    return section.version.value if section.version else "Unreleased"


def day_of(section: Section) -> datetime.date | None:
    """Returns the section's date, or None where it has none or that is no real day."""
    if not section.date:
        return None
    year, month, day = section.date.value.split("-")
    try:
        return datetime.date(int(year), int(month), int(day))
    except ValueError:
        return None


def check_order(above: Section, below: Section) -> Problem | None:
    """Checks that the upper section is the newer one, by version and by date.

    A backport, such as 1.2.5 released after 2.0.0, may be placed by either its version or its date.
    """

    def problem(message: str, hint: str) -> Problem:
        related = [(above.heading, "the section above")]
        return Problem(below.heading, message, hint, related, subject=name_of(below), details=name_of(above))

    if not above.version:  # Unreleased may stand above anything
        return AGREES
    if not below.version:
        return problem(f"Unreleased stands below {name_of(above)}", "Move it to the top.")

    lower, higher = sorted((above, below), key=lambda section: versions.precedence(name_of(section)))
    if _are_separate_channels(name_of(lower), name_of(higher)):
        return AGREES
    days_to_higher = _days_between(lower, higher)
    lower_is_dated_later = days_to_higher is not None and days_to_higher < 0
    is_same_day = days_to_higher == 0
    is_backport = _may_be_backport(name_of(lower), name_of(higher))
    if higher is below:
        # A project may start its numbers again, as 0.1.0 after 2.0.0 does under a new name.
        starts_again = lower_is_dated_later and _major(lower) < _major(higher)
        if starts_again or (is_backport and (lower_is_dated_later or is_same_day)):
            return AGREES
        return problem(f"{name_of(below)} stands below the older {name_of(above)}", "Put the newest first.")
    if lower_is_dated_later and not is_backport:
        return problem(f"{name_of(below)} is dated after {name_of(above)}", "Correct one of the two dates.")
    return AGREES


def _major(section: Section) -> int:
    return versions.numbers(name_of(section))[0]


def _days_between(first: Section, second: Section) -> int | None:
    """Returns the days from the first section's date to the second's, or None where either has no date."""
    first_day = day_of(first)
    second_day = day_of(second)
    if not first_day or not second_day:
        return None
    return (second_day - first_day).days


def _may_be_backport(lower: str, higher: str) -> bool:
    """Whether the lower version may well be the later release: 1.2.5 after 2.0.0, or 1.3.0 after 2.0.0-rc.1."""
    *lower_line, lower_patch = versions.numbers(lower)
    *higher_line, _ = versions.numbers(higher)
    if lower_line == higher_line:  # the patches of one `major.minor` are released in order
        return False
    # An older line still gets patches, and gets any release while the newer line has only prereleases.
    return lower_patch > 0 or bool(versions.prerelease(higher))


def _are_separate_channels(first: str, second: str) -> bool:
    """Whether they are prereleases of one version under two names. `canary` may well come before `alpha`."""
    if versions.numbers(first) != versions.numbers(second):
        return False
    channels = {_channel(first), _channel(second)}
    return len(channels) > 1 and "" not in channels


def _channel(version: str) -> str:
    """Returns the name of a prerelease: `rc` for `1.2.3-rc.1`."""
    return re.sub(r"[\d.]+", "", versions.prerelease(version))
