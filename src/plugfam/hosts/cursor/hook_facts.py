"""How Cursor runs hooks."""

from plugfam.hosts import HookFacts

HOOK_FACTS = HookFacts(
    id="cursor",
    name_pattern="cursor",
    file=".cursor/hooks.json",
    file_version=1,
    project_variables=("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"),
    plugin_variables=("CURSOR_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"),
    context_field="additional_context",
    takes_context=("postToolUse", "sessionStart"),
    drops_context=(
        "afterAgentResponse",
        "afterAgentThought",
        "afterFileEdit",
        "afterMCPExecution",
        "afterShellExecution",
        "afterTabFileEdit",
        "beforeMCPExecution",
        "beforeReadFile",
        "beforeShellExecution",
        "beforeTabFileRead",
        "preCompact",
        "sessionEnd",
        "stop",
        "subagentStop",
    ),
    other_events=("beforeSubmitPrompt", "postToolUseFailure", "preToolUse", "subagentStart", "workspaceOpen"),
)
