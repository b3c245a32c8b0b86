"""The keys inside an option of `capabilities` that is a map or a list, such as the `site` of `accounts.*.site`."""

from collections.abc import Iterator

from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, Verdicts, tense
from plugfam.rules.compare import resolves
from plugfam.surface.options import user_docs
from plugfam_contracts.options import mentions

# `accounts.<alias>.site`, `accounts.*.site` or `grants[].source`
_INNER_PATH = Regex(rb"`(?P<option>\w++)(?:\.<[\w -]++>|\.\*|\[\])\.(?P<key>\w++)`")


def check_exist(package: Package) -> Verdicts:
    """Checks that each path in the docs names a key that the option's items take, where they take no others."""
    options = package.manifest["capabilities"]["options"]["properties"]
    if not options:
        return
    for document in user_docs(package):
        for match in _INNER_PATH.finditer(document.source.data):
            option = options[match["option"].decode()]
            item = _schema_of_item(option)
            key = Fact(match["key"].decode(), document.source.span(*match.span("key")))
            if item["additionalProperties"].value is False and not tense.is_past(package, key.span, document):
                message = f"`{option.key}` takes no key `{key.value}`"
                yield resolves(key, item["properties"].mapping, message, "Correct its name, or remove it.")


def check_documented(package: Package) -> Verdicts:
    """Checks that the docs name each key of an option's items, if they name all its other keys."""
    for option in package.manifest["capabilities"]["options"]["properties"]:
        if any(document.generated(option.key) for document in package.docs):  # the `blocks` contract checks those
            continue
        keys = list(_schema_of_item(option)["properties"])
        missing = [key for key in keys if not mentions.is_in_docs(package, key.key)]
        if keys and not missing:
            yield AGREES
        elif len(missing) == 1 and len(keys) > 1:
            key = missing[0]
            message = f"No doc describes the key `{key.key}` of `{option.key}`"
            yield Problem(key.key_span, message, "Describe it with the others.", subject=f"{option.key}.{key.key}")


def all_keys(schema: Node) -> Iterator[str]:
    """Yields the keys that a JSON Schema declares at any depth, also for the items of a list or a map."""
    for member in schema["properties"]:
        yield member.key
        yield from all_keys(member)
    if _schema_of_item(schema).mapping:
        yield from all_keys(_schema_of_item(schema))


def _schema_of_item(schema: Node) -> Node:
    return schema["items"] or schema["additionalProperties"]
