"""The methods of a plugin's tools RPC, as far as its files tell."""

import re
from fnmatch import fnmatchcase

from plugfam.rules import Package, once
from plugfam.surface import scripting
from plugfam.surface.tools import merged
from plugfam.surface.tools.statements import Statement


@once
def listed_methods(package: Package) -> dict[str, Statement]:
    """Returns the most trusted statement of each method that a JSON file names. A name may hold `*`."""
    methods = {}
    for name, statements in merged.statements_by_method(package).items():
        # rpc.json has no schema for an MCP server that was offline.
        schemas = [statement.input_schema for statement in statements if statement.input_schema]
        methods[name] = statements[0]._replace(input_schema=schemas[0] if schemas else None)
    return methods


def may_have_method(package: Package, name: str) -> bool:
    """Whether the plugin has the method, as far as can be told. A placeholder such as `METHOD` may be any."""
    methods = listed_methods(package)
    if name == "describe" or name in methods:
        return True
    if any("*" in pattern and fnmatchcase(name, pattern) for pattern in methods):
        return True
    return scripting.is_placeholder(name) or name.isupper() or is_in_source(package, name)


@once
def is_in_source(package: Package, name: str) -> bool:
    """Whether the source has the name as a key or ends a string with it. Most methods are computed."""
    word = re.escape(name.encode())
    # The pattern starts with the word and then looks behind it, since a search for a literal start is much faster.
    ends_a_string = rb"""(?<=[_."'`]%s)["'`]""" % word  # "find", "acme_find"
    is_a_key = rb"(?<=[\s{,]%s)\s*:" % word  # { find: … }
    return any(package.program.mentions(rb"%s(?:%s|%s)" % (word, ends_a_string, is_a_key)))
