"""What Cursor takes in a manifest and in a marketplace. Since it cannot be run, this asks for the least."""

from plugfam.hosts import PLUGIN_HOOKS_FILE
from plugfam.hosts.manifest_rules import ManifestRules, marketplace_schema, text

_NAME = text("Write a name such as `release-notes`.")

MANIFEST_RULES = ManifestRules(
    manifest={"type": "object", "required": ["name"], "properties": {"name": _NAME}},
    marketplace=marketplace_schema({"properties": {"name": _NAME}}, _NAME),
    path_keys={
        "skills": "skills",
        "commands": "commands",
        "agents": "agents",
        "rules": "rules",
        "hooks": PLUGIN_HOOKS_FILE,
        "mcpServers": "mcp.json",
    },
    takes_globs=True,
    plugin_root_for="all",
)
