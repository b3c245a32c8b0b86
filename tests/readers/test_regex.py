"""A regex that is compiled when first used."""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import plugfam
import plugfam_contracts
from plugfam.readers.regex import Regex

TEXT = "a1 B22 c333"
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)([*+?]|\{[\d,]*\})\+")


def test_it_answers_as_a_compiled_pattern_does():
    lazy = Regex(r"[a-z](\d+)", re.IGNORECASE)
    plain = re.compile(r"[a-z](\d+)", re.IGNORECASE)
    for bounds in [(), (3,), (3, 6), (1, 5), (2, 3)]:
        for method in ("search", "match", "fullmatch", "findall"):
            assert repr(getattr(lazy, method)(TEXT, *bounds)) == repr(getattr(plain, method)(TEXT, *bounds))
        assert repr(list(lazy.finditer(TEXT, *bounds))) == repr(list(plain.finditer(TEXT, *bounds)))
    for count in (0, 1):
        assert lazy.split(TEXT, count) == plain.split(TEXT, count)
        assert lazy.sub(r"\1", TEXT, count) == plain.sub(r"\1", TEXT, count)


def test_nothing_is_compiled_before_it_is_used():
    broken = Regex("(")
    with pytest.raises(re.error):
        broken.search(TEXT)


@pytest.mark.parametrize("package", [plugfam, plugfam_contracts])
def test_every_regex_of_a_module_compiles(package):
    """Importing the module does not show that."""
    regexes = []
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if module.name not in ("plugfam.__main__", "plugfam.nox"):
            values = vars(import_module(module.name)).values()
            regexes += [value for value in values if isinstance(value, Regex)]
    assert regexes
    for regex in regexes:
        assert regex.compiled.pattern == regex.pattern


@pytest.mark.parametrize("package", [plugfam, plugfam_contracts])
def test_no_pattern_repeats_a_group_possessively(package):
    """Python before 3.11.5, which Debian 12 has, matches `(?:ab+)*+` wrongly. `(?>(?:ab+)*)` means the same."""
    assert POSSESSIVE_GROUP.search("(?:ab+)*+")
    assert not POSSESSIVE_GROUP.search(r"(?>(?:ab+)*) a*+ \)++")
    for file in Path(package.__path__[0]).rglob("*.py"):
        assert not POSSESSIVE_GROUP.search(file.read_text(encoding="utf-8")), file
