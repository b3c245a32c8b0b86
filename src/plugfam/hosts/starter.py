"""The types with which a host adds its share to a plugin that `plugfam new` writes."""

from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2

from plugfam.model import Record


class NewPlugin(Record):
    """What is known of the plugin before it is written."""

    name: str  # in kebab case: "release-notes"
    kinds: Sequence[str]  # of all its hosts
    folder: str  # from the family's root: "plugins/release-notes"
    version: str
    description: str
    tag: str  # of its first release, if that has the plugin at its root
    scope: str  # of the family's npm packages: "@acme/", or ""
    license: str  # the family's SPDX id, or ""
    owner: str
    address: str  # of the repository: "https://github.com/acme/plugins", or ""
    marketplace: str = ""  # the name of the marketplace that lists it for the host at hand

    @property
    def identifier(self) -> str:
        """Its name as code spells it: "release_notes"."""
        return self.name.replace("-", "_")

    @property
    def shown_address(self) -> str:
        return self.address or "https://github.com/OWNER/REPO"

    def render(self, module: str, template: str) -> str:
        """Renders `templates/TEMPLATE.jinja` from that Python package. The template knows the plugin as `plugin`."""
        text = resources.files(module).joinpath("templates", f"{template}.jinja").read_text("utf-8")
        return _TEMPLATES.from_string(text).render(plugin=self)

    def render_files(self, module: str, templates_by_path: Mapping[str, str]) -> dict[str, str]:
        return {path: self.render(module, template) for path, template in templates_by_path.items()}


class Starter(Record):
    """One host's share of a new plugin."""

    files: Mapping[str, str]  # by their paths from the plugin's folder
    install: str  # Markdown, for the README's Install section
    sections: str = ""  # more of the README, with headings
    takes_skill: bool = False  # it loads the skill that such hosts share, and `new_host` can test that
    needs_plugin_at_tag_root: bool = False  # it cannot install a plugin from a subfolder
    needs_license_file: bool = False
    entry: Mapping[str, Any] = {}  # the plugin's, in the host's marketplace
    new_marketplace: Mapping[str, Any] = {}  # that file without its `plugins`, for a family that has none
    tested: Sequence[str] = ()  # for the `live.tested` setting


_TEMPLATES = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True, trim_blocks=True)
