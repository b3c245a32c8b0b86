"""What Cursor loads from a plugin. This comes from its docs and its own plugins, so it takes whatever is in doubt."""

from plugfam.hosts import PLUGIN_HOOKS_FILE
from plugfam.hosts.cursor import HOST
from plugfam.hosts.part_rules import SERVER_SCHEMA, FileRules, PartRules, StartRules, TableRules

_ROOTS = ["CURSOR_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"]
_START = StartRules("${CURSOR_PLUGIN_ROOT}", exported=_ROOTS, starts_in_plugin=True, is_observed=False)

PARTS = PartRules(
    manifests=[HOST.manifest],
    skills=FileRules(
        "skills",
        pattern=r"(.+/)?SKILL\.md",  # greet/SKILL.md
        layout="skills/NAME/SKILL.md",
        manifest="replaces",
        takes_top_file=True,
        wanted=["description"],
    ),
    commands=FileRules(
        "commands",
        pattern=r".+\.(md|mdc|markdown|txt)",  # status.md
        layout="commands/NAME.md",
        manifest="replaces",
    ),
    agents=FileRules(
        "agents",
        pattern=r".+\.(md|mdc|markdown)",  # reviewer.md
        layout="agents/NAME.md",
        manifest="replaces",
    ),
    hooks=TableRules("hooks", PLUGIN_HOOKS_FILE, manifest="replaces", inline_wrapper="optional"),
    servers=TableRules(
        "mcpServers",
        "mcp.json",
        file_needs_wrapper=False,
        manifest="replaces",
        inline_wrapper="optional",
        schema=SERVER_SCHEMA,
    ),
    hook_start=_START,
    server_start=_START.copy_with(replaced=[*_ROOTS, "PLUGIN_ROOT"], cwd="from-plugin"),
)
