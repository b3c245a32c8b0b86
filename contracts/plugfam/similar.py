"""Finds the name that someone probably meant."""

from collections.abc import Iterable
from itertools import islice

MAX_KNOWN = 500  # among more names, thousands of misses would each search them all


def closest(name: str, known: Iterable[str], cutoff: int = 72) -> str | None:
    from rapidfuzz import fuzz, process

    names = list(islice(known, MAX_KNOWN + 1))
    if len(names) > MAX_KNOWN:
        return None
    best = process.extractOne(name, sorted(names), scorer=fuzz.ratio, processor=str.lower, score_cutoff=cutoff)
    return best[0] if best else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to put before a help line, or nothing."""
    meant = closest(name, known)
    return f"Did you mean `{meant}`? " if meant else ""
