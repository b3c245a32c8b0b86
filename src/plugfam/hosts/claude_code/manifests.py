"""What Claude Code takes in a manifest and in a marketplace."""

from plugfam.hosts import PLUGIN_HOOKS_FILE
from plugfam.hosts.manifest_rules import JsonSchema, ManifestRules, marketplace_schema, one_or_list, text

_NAME = text("Write a name with no spaces, such as `release-notes`.", r"^[^ ]+$")
_PATH = text("Write a path that starts with `./`.", r"^\.(/|$)")  # `./skills`, or `.`
_AGENT = text("Name each agent's .md file, starting with `./`. A folder is refused.", r"^\./.*\.md$")
_JSON_FILE = text("Name a .json file, starting with `./`.", r"^\./.*\.json$")
# `./servers.json`, `./notes.mcpb`, or the address of such a bundle
_SERVER_FILE = text("Name a .json file or a bundle, starting with `./`.", r"^(\./|https?://)")
_PERSON = {"type": "object", "required": ["name"], "description": 'Write {"name": "..."}.'}


def _inline_or(path: JsonSchema) -> JsonSchema:
    return one_or_list({"if": {"type": "object"}, "else": path})


_IN_MANIFEST_AND_ENTRY = {
    "name": _NAME,
    "version": text('Put quotes around it, as in "1.0.0".'),
    "skills": one_or_list(_PATH),
    "commands": _inline_or(_PATH),
    "agents": one_or_list(_AGENT),
    "hooks": _inline_or(_JSON_FILE),
    "mcpServers": _inline_or(_SERVER_FILE),
}
_SETTING = {"type": "object", "required": ["title", "description"]}
_MANIFEST = {
    "type": "object",
    "required": ["name"],
    "properties": {
        **_IN_MANIFEST_AND_ENTRY,
        "dependencies": {"type": "array", "description": "List other plugins. npm packages go in package.json."},
        "userConfig": {"type": "object", "additionalProperties": _SETTING},
    },
}
_KEYS_BY_SOURCE = {"github": ["repo"], "url": ["url"], "git-subdir": ["url", "path"], "npm": ["package"]}
_SOURCE = {
    "type": ["string", "object"],
    "description": 'Write a path such as "./plugins/notes", or {"source": "github", "repo": "owner/name"}.',
    "required": ["source"],
    "properties": {
        "source": {"not": {"const": "local"}, "description": 'That is Codex\'s form. Write "source": "./path".'}
    },
    "allOf": [
        {"if": {"properties": {"source": {"const": form}}, "required": ["source"]}, "then": {"required": keys}}
        for form, keys in _KEYS_BY_SOURCE.items()
    ],
}
_ENTRY = {"properties": {**_IN_MANIFEST_AND_ENTRY, "source": _SOURCE, "author": _PERSON}}

MANIFEST_RULES = ManifestRules(
    manifest=_MANIFEST,
    marketplace=marketplace_schema(_ENTRY, _NAME, owner=_PERSON),
    path_keys={
        "skills": "skills",
        "commands": "commands",
        "agents": "agents",
        "hooks": PLUGIN_HOOKS_FILE,
        "mcpServers": ".mcp.json",
        "lspServers": ".lsp.json",
        "outputStyles": "output-styles",
    },
    folder_keys=["skills"],
    source_needs_dot=True,
    plugin_root_for="bare",
    keys_against_manifest=["commands", "agents", "skills", "hooks"],
    reserved_names=["claude-plugins-official", "claude-code-plugins", "claude-code-marketplace", "anthropic-plugins"],
    reserved_for="Anthropic",
    settings_key="userConfig",
    settings_prefix="user_config.",
)
