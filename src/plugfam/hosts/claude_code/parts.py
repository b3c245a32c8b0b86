"""What Claude Code loads from a plugin."""

from plugfam.hosts import PLUGIN_HOOKS_FILE
from plugfam.hosts.claude_code import HOST
from plugfam.hosts.part_rules import SERVER_SCHEMA, FileRules, MatcherRules, PartRules, StartRules, TableRules

_ROOT = "CLAUDE_PLUGIN_ROOT"
_SERVER_TYPES = ["stdio", "http", "streamable-http", "sse", "ws"]

PARTS = PartRules(
    manifests=[HOST.manifest],
    paths_need_dot=True,
    expands_globs=False,
    entry_adds_files=True,
    installs_with=["package-lock.json", "npm-shrinkwrap.json", "bun.lock"],
    skills=FileRules(
        "skills",
        pattern=r"([^/]+/)?SKILL\.md",  # greet/SKILL.md
        layout="skills/NAME/SKILL.md",
        manifest="adds",
        takes_top_file=True,
        top_file_hides_others=True,
        is_named_by_file=True,
        required=["description"],
        yaml="repaired",
    ),
    commands=FileRules(
        "commands",
        pattern=r".+\.(?i:md)",  # git/status.md
        layout="commands/NAME.md",
        manifest="replaces",
        top_file_hides_others=True,
        linked_files="outside",
        is_named_by_file=True,
        folders_prefix_name=True,
        wanted=["description"],
        yaml="repaired",
    ),
    agents=FileRules(
        "agents",
        pattern=r".+\.(?i:md)",  # review/style.md
        layout="agents/NAME.md",
        manifest="replaces",
        linked_files="outside",
        folders_prefix_name=True,
        wanted=["description"],
        yaml="repaired",
    ),
    hooks=TableRules("hooks", PLUGIN_HOOKS_FILE, manifest="adds", entry="inline"),
    servers=TableRules(
        "mcpServers",
        ".mcp.json",
        file_needs_wrapper=False,
        manifest="adds",
        entry="without-manifest",
        schema={**SERVER_SCHEMA, "properties": {**SERVER_SCHEMA["properties"], "type": {"enum": _SERVER_TYPES}}},
    ),
    hook_start=StartRules(
        "${CLAUDE_PLUGIN_ROOT}", exported=[_ROOT], refused_text="${user_config.", takes_args=True, is_posix_shell=True
    ),
    server_start=StartRules("${CLAUDE_PLUGIN_ROOT}", replaced=[_ROOT], exported=[_ROOT]),
)

_TOOLS = """
    Agent AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit EnterPlanMode EnterWorktree ExitPlanMode
    ExitWorktree Glob Grep KillShell LSP ListAgents ListMcpResourcesTool Monitor MultiEdit NotebookEdit PowerShell Read
    ReadMcpResourceTool ReportFindings ScheduleWakeup SendMessage Skill Task TaskCreate TaskGet TaskList TaskOutput
    TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Workflow Write
"""

MATCHERS = MatcherRules(
    tool_events=["PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied"],
    tools=_TOOLS.split(),
    words_by_event={
        "SessionStart": ["startup", "resume", "clear", "compact", "fork"],
        "PreCompact": ["manual", "auto"],
        "PostCompact": ["manual", "auto"],
    },
    server_tool="mcp__plugin_{plugin}_{server}__",
    word_list=r"[\w|, -]+",  # `Edit|Write` or `Edit, Write`
    separator=r"\s*[|,]\s*",
    takes_if=True,
)
