"""How Codex runs a plugin's hooks."""

from plugfam.hosts import HookFacts

HOOK_FACTS = HookFacts(
    id="codex",
    name_pattern="codex",
    plugin_variables=("PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"),
    other_events=(
        "Interrupt",
        "PermissionRequest",
        "PostCompact",
        "PostModelRequest",
        "PostToolUse",
        "PreCompact",
        "PreModelRequest",
        "PreToolUse",
        "SessionEnd",
        "SessionStart",
        "Stop",
        "SubagentStart",
        "SubagentStop",
        "UserPromptSubmit",
    ),
)
