"""What Codex loads from a plugin."""

from plugfam.hosts import PLUGIN_HOOKS_FILE
from plugfam.hosts.codex import BORROWED_MANIFESTS, HOST
from plugfam.hosts.part_rules import SERVER_SCHEMA, FileRules, MatcherRules, PartRules, StartRules, TableRules

_ROOTS = ["PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"]

PARTS = PartRules(
    manifests=[HOST.manifest, *BORROWED_MANIFESTS],
    paths_need_dot=True,
    expands_globs=False,
    follows_links=False,
    skills=FileRules(
        "skills",
        pattern=r"([^./][^/]*/){0,6}SKILL\.md",  # git/review/SKILL.md, in no hidden folder
        layout="skills/NAME/SKILL.md",
        manifest="replaces",
        required=["description"],
        yaml="repaired",
        takes_bom=False,
        takes_repeated_keys=False,
        max_name=64,
    ),
    hooks=TableRules(
        "hooks", PLUGIN_HOOKS_FILE, top_keys=["description", "hooks"], manifest="replaces", inline_wrapper="required"
    ),
    servers=TableRules(
        "mcpServers",
        ".mcp.json",
        file_needs_wrapper=False,
        manifest="replaces",
        takes_list=False,
        inline_wrapper="optional",
        schema=SERVER_SCHEMA,
        name_pattern=r"[a-zA-Z0-9_:@/.-]+",  # `notes-db`, but not `notes db`
    ),
    hook_start=StartRules("${PLUGIN_ROOT}", replaced=_ROOTS, exported=_ROOTS),
    server_start=StartRules(advice="", cwd="from-plugin"),
)

# A plugin.json at the plugin's top with this `$schema` takes over, and moves the hooks and the servers.
AGENT_PLUGINS_SCHEMA = "https://agent-plugins.org/schemas/"
AGENT_PLUGINS_PARTS = PARTS.copy_with(
    manifests=["plugin.json"],
    skills=PARTS.skills.copy_with(manifest="ignored"),
    hooks=PARTS.hooks.copy_with(file="", manifest_key=["extensions", "com.openai", "hooks"]),
    servers=PARTS.servers.copy_with(file="mcp.json", manifest="ignored"),
    server_start=StartRules("${PLUGIN_ROOT}", replaced=["PLUGIN_ROOT"], starts_in_plugin=True, cwd="from-plugin"),
)

MATCHERS = MatcherRules(
    tool_events=["PreToolUse", "PostToolUse", "PermissionRequest"],
    tools=["Bash", "apply_patch", "Edit", "Write"],
    words_by_event={"SessionStart": ["startup", "resume", "clear", "compact"]},
    server_tool="mcp__{server}__",
    word_list=r"[\w|]+",  # `Edit|Write`
    takes_lookaround=False,
)
