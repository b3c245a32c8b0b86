"""The types in which a host says how it loads a plugin that is a JavaScript module."""

from collections.abc import Sequence

from plugfam.model import Record
from plugfam.readers.data import Node


class Generation(Record):
    """One major version of the host, such as OpenCode 1, with its own way of loading a plugin."""

    number: int
    title: str  # "OpenCode 1"
    sdk: str  # the npm package that has its API
    entry_key: str  # where in the manifest it looks for the entry file: "main"
    start_keys: Sequence[str]  # the default export needs one of these functions, and an `id`
    config_keys: Sequence[str]  # the lists in a user's config from which it takes plugins
    name_pattern: bytes  # a regex for its name in a README
    calls_every_export: bool = False  # as a plugin, unless the default export is such an object
    supplied_libraries: Sequence[str] = ()  # a plugin may import these without installing them
    sdk_dependencies: Sequence[str] = ()  # these are installed wherever the SDK is

    # What it finds in one package.
    entry: str | None = None  # the file that it loads, which may not be built yet
    is_served: bool = False  # the package says that it is for this generation


class ModuleRules(Record):
    """How a host loads one package."""

    generations: Sequence[Generation]  # all that there are, the oldest first
    host_range: Node  # the versions of the host that the manifest asks for; a false node where it names none
    keyword: str  # the one in package.json that says that the package is a plugin
    default_view: str  # the bundle for the host's terminal, where the manifest names none
    view_libraries: Sequence[str]  # those that it supplies to a view. One that ends in `/` stands for a whole scope
    is_installed_by_npm: bool  # if not, as under Deno, the plugin finds its libraries in a way of its own

    @property
    def served(self) -> list[Generation]:
        return [generation for generation in self.generations if generation.is_served]

    @property
    def sdks(self) -> list[str]:
        return [generation.sdk for generation in self.generations]
