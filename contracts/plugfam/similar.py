"""Finds the name that someone probably meant."""

from collections.abc import Iterable


def closest(name: str, known: Iterable[str], cutoff: int = 72) -> str | None:
    from rapidfuzz import fuzz, process

    best = process.extractOne(name, sorted(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=cutoff)
    return best[0] if best else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to put before a help line, or nothing."""
    meant = closest(name, known)
    return f"Did you mean `{meant}`? " if meant else ""
