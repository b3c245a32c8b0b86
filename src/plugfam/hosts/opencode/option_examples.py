"""Finds the options that a plugin is given in its own examples of `opencode.json`."""

from plugfam.model import Unreadable
from plugfam.readers.data import Node
from plugfam.readers.excerpt import Text
from plugfam.readers.regex import Regex
from plugfam.surface.options import user_docs
from plugfam.surface.options.listings import read_json_sample
from plugfam.workspace.package import Package, once

_EXAMPLE_FILE = Regex(r"opencode.*\.jsonc?$")  # examples/opencode.minimal.jsonc
_HAS_OPTIONS = Regex(rb'"(?:options"|plugin"\s*:\s*\[[^]]*\[)')  # `"options"` or `"plugin": [[`
_SPEC_SEPARATOR = Regex(r"[/#@:\\]")  # each one in `github:acme/plugins#search-v1.2.0`
_VERSION_OR_SUFFIX = Regex(r"-v\d.*|\.git$")  # the end of `search-v1.2.0` or of `search.git`


@once
def example_options(package: Package) -> list[Node]:
    """Returns each option that an example of opencode.json gives to this plugin."""
    found: list[Node] = []
    for text in _example_texts(package):
        try:
            config = read_json_sample(text)
        except Unreadable:  # a fragment, or an example with `...` in it
            continue
        # { "package": spec, "options": {…} } in OpenCode 2, and [spec, {…}] in OpenCode 1.
        for entry in (*config["plugins"], *config["plugin"]):
            spec = entry["package"] or entry[0]
            options = entry["options"] or entry[1]
            if options.mapping and _means_package(spec.text, package):
                found += options
    return found


def _example_texts(package: Package) -> list[Text]:
    """The files in examples/, and the code blocks of the docs that have options."""
    texts: list[Text] = [package.text(path) for path in package.paths("examples") if _EXAMPLE_FILE.search(path)]
    for document in user_docs(package):
        if _HAS_OPTIONS.search(document.source.data):  # for speed: other docs need not be parsed
            texts += [block.content for block in document.code_blocks if _HAS_OPTIONS.search(block.content.data)]
    return texts


def _means_package(spec: str, package: Package) -> bool:
    """Whether `spec`, which says where an example installs a plugin from, means this package.

    `@acme/search@1.2.0`, `./plugins/search` and `github:acme/plugins#search-v1.2.0` all mean `@acme/search`.
    """
    if spec.startswith("@"):  # a scoped npm name, which must match in full
        return spec == package.name or spec.startswith(f"{package.name}@")
    unscoped_name = package.name.rpartition("/")[2]
    own_names = {unscoped_name, package.folder.name}
    repository = package.manifest["repository"]
    if not repository["directory"]:  # the repository is this package's alone
        url = (repository["url"] or repository).text
        own_names.add(url.removesuffix(".git").rpartition("/")[2])
    own_names.discard("")  # from a manifest with no repository
    names_in_spec = {_VERSION_OR_SUFFIX.sub("", part) for part in _SPEC_SEPARATOR.split(spec)}
    return not own_names.isdisjoint(names_in_spec)
