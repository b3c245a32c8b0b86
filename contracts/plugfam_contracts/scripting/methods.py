"""Finds the methods of a plugin's `<id>.tools` RPC, as far as its files tell without running it."""

import re
from fnmatch import fnmatchcase

from plugfam.rules import Package, once
from plugfam.surface import scripting
from plugfam.surface.tools import merged
from plugfam.surface.tools.statements import Statement


@once
def listed_methods(package: Package) -> dict[str, Statement]:
    """Returns what the manifest, rpc.json or a recorded tool list says of each method, by name. A name may hold `*`.

    Where several files describe a method, the most trusted file counts.
    """
    methods = {}
    for name, statements in merged.statements_by_method(package).items():
        most_trusted = statements[0]
        # That file may lack the schema, as rpc.json does for an MCP server that was offline. Then another gives it.
        schemas = [statement.input_schema for statement in statements if statement.input_schema]
        methods[name] = most_trusted.copy_with(input_schema=schemas[0] if schemas else None)
    return methods


def may_have_method(package: Package, name: str) -> bool:
    """Whether the plugin has the method, as far as can be told. A placeholder such as `METHOD` may be any."""
    methods = listed_methods(package)
    if name == "describe" or name in methods:  # every plugin has `describe`
        return True
    if any("*" in pattern and fnmatchcase(name, pattern) for pattern in methods):  # a manifest may declare `issue_*`
        return True
    return scripting.is_placeholder(name) or name.isupper() or is_in_source(package, name)


@once
def is_in_source(package: Package, name: str) -> bool:
    """Whether the plugin's source mentions a name such as `find`: as in `{ find: … }`, "find" or "acme_find".

    Most plugins compute their list of methods, so a mention is the best sign that can be had without running them.
    """
    word = re.escape(name.encode())
    # The pattern starts with the word and then looks behind it, since a search for a literal start is much faster.
    ends_a_string = rb"""(?<=[_."'`]%s)["'`]""" % word  # "find", "acme_find"
    is_a_key = rb"(?<=[\s{,]%s)\s*:" % word  # { find: … }
    return any(package.program.mentions(rb"%s(?:%s|%s)" % (word, ends_a_string, is_a_key)))
