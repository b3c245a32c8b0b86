"""How Gemini CLI runs hooks."""

from plugfam.hosts import HookFacts

HOOK_FACTS = HookFacts(
    id="gemini",
    name_pattern="gemini",
    file=".gemini/settings.json",
    takes_comments=True,
    not_events=("enabled", "disabled", "notifications"),
    counts_milliseconds=True,
    quotes_variables=True,
    project_variables=("GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"),
    plugin_variables=("extensionPath",),
    context_field="additionalContext",
    takes_context=("AfterTool", "BeforeAgent", "SessionStart"),
    drops_context=(
        "AfterAgent",
        "AfterModel",
        "BeforeModel",
        "BeforeTool",
        "BeforeToolSelection",
        "Notification",
        "PreCompress",
        "SessionEnd",
    ),
)
