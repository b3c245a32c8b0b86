"""Where an Agent Zero plugin uses its options: on its settings page, and in its code and prompts."""

import re

from plugfam.model import Fact
from plugfam.workspace.package import Package

_SETTINGS_PAGE = "webui/config.html"
_COMMENT_OR_BINDING = (
    rb"<!--(?s:.*?)(?:-->|\Z)"  # a comment, so that a binding inside it is skipped
    rb"""|x-model[\w.-]{0,99}+\s*=\s*["']\s*config\??\.(?P<key>[\w.?]+)\s*["']"""  # x-model="config.server?.port"
)
_FIELD_TITLE = rb'"field-title">([^<]+)<'  # <div class="field-title">Debug logging</div>
_ASSIGNMENT = rb"config\.([\w.]{1,200}+)\s*(?:\?\?|\|\|)?=(?!=)"  # config.server.port = 80, or with ??= or ||=
_CODE_OR_PROMPT = r"\.(py|sh|js|html)$|^(skills|prompts)/.*\.md$"  # tools/search.py or prompts/search.md


def bindings(package: Package) -> list[Fact[str]]:
    """Returns the dotted path of each option that a field of the settings page is bound to.

    A key that the page itself assigns is left out. It is the page's own, such as `scopes_text` for editing `scopes`.
    """
    if not package.has(_SETTINGS_PAGE):
        return []
    page = package.text(_SETTINGS_PAGE)
    assigned_keys = set(re.findall(_ASSIGNMENT, page.data))
    found = []
    for match in re.finditer(_COMMENT_OR_BINDING, page.data):
        is_comment = match["key"] is None
        if is_comment:
            continue
        key = match["key"].decode().replace("?", "")  # JavaScript's `server?.port` is the option `server.port`
        if key.encode() not in assigned_keys:
            found.append(Fact(key, page.span(*match.span("key"))))
    return found


def labels(package: Package) -> dict[str, str]:
    """Returns each field's key by its label, in lower case. A label that several fields have is left out."""
    keys_by_label: dict[str, set[str]] = {}
    end_of_last_field = 0
    for key in bindings(package):
        titles = re.findall(_FIELD_TITLE, key.span.source.data[end_of_last_field : key.span.start])
        if titles:  # the last is the nearest to this field
            keys_by_label.setdefault(titles[-1].decode().strip().lower(), set()).add(key.value)
        end_of_last_field = key.span.end
    return {label: keys.pop() for label, keys in keys_by_label.items() if len(keys) == 1}


def readers(package: Package) -> list[str]:
    """Returns the files that may read an option. The settings page only sets them."""
    paths = [path for path in package.paths() if re.search(_CODE_OR_PROMPT, path)]
    return [path for path in paths if path != _SETTINGS_PAGE and not path.startswith("tests/")]
