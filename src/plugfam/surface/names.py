"""The words that a name from code is made of."""

from plugfam.readers.regex import Regex

_WORD_BORDER = Regex(r"[\W_]+|(?<=[a-z])(?=[A-Z])")  # each border in `cache.max_age` and in `maxAge`


def words_of(name: str) -> list[str]:
    """Returns `["cache", "max", "age"]` for `cache.maxAge`, `CACHE_MAX_AGE` or "Cache max age"."""
    return [word.lower() for word in _WORD_BORDER.split(name) if word]
