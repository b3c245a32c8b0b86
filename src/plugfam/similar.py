"""Finds the name that someone probably meant."""

from collections.abc import Iterable
from itertools import islice

MAX_KNOWN = 500  # among more names, thousands of misses would each search them all
MIN_SIMILARITY = 72  # of 100: "serach" scores 83 against "search", and "send" scores 40


def closest(name: str, known: Iterable[str], cutoff: int = MIN_SIMILARITY) -> str | None:
    """The known name that is most like `name`, in any letter case, if one scores at least `cutoff` of 100."""
    from rapidfuzz import fuzz, process

    names = list(islice(known, MAX_KNOWN + 1))
    if len(names) > MAX_KNOWN:  # a suggestion is not worth searching so many names for each miss
        return None
    names.sort()  # so that a tie always has the same winner
    best = process.extractOne(name, names, scorer=fuzz.ratio, processor=str.lower, score_cutoff=cutoff)
    if not best:
        return None
    best_name, _score, _index = best
    return best_name


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to put before a help line, or nothing."""
    meant = closest(name, known)
    return f"Did you mean `{meant}`? " if meant else ""
