"""OpenCode's hooks. A project's module under .opencode/plugins/ takes them, in the form of either generation."""

from plugfam.hosts import HookFacts, HookModules

_GENERATION_1_EVENTS = (
    "chat.headers",
    "chat.message",
    "chat.params",
    "command.execute.before",
    "permission.ask",
    "shell.env",
    "tool.definition",
    "tool.execute.after",
    "tool.execute.before",
    "experimental.chat.messages.transform",
    "experimental.chat.system.transform",
    "experimental.compaction.autocontinue",
    "experimental.provider.small_model",
    "experimental.session.compacting",
    "experimental.text.complete",
)
_GENERATION_2_EVENTS = (
    "compaction",
    "context",
    "create.before",
    "evaluate",
    "execute.after",
    "execute.before",
    "generate",
    "http.request",
    "http.response",
    "language",
    "model.request",
    "prompt",
    "retry",
    "sdk",
    "title",
    "experimental.ws.handshake",
    "experimental.ws.receive",
    "experimental.ws.send",
)

# A key that holds a function: `"tool.execute.after": async () => …`, `"chat.params"(input) {…}`, `"shell.env": setEnv,`
_GENERATION_1_HANDLER = (
    rb"""["'](?P<event>(?:tools?|chat|shell|experimental|command\.execute)\.[\w.]+|permission\.ask)["']\s*"""
    rb"(?:\(|:\s*(?:async\b|function\b|\(|[A-Za-z]\w*\s*[,}]))"
)
# `ctx.tool.hook("execute.after", …)`
_GENERATION_2_HANDLER = rb"""\.hook\(\s*["'](?P<event>[\w.]+)"""
# `event: async ({ event }) => …`, `event({ event }) {…}`
_EVERY_EVENT_HANDLER = rb"\bevent\s*(?:\(|:\s*(?:async\b|\())"

HOOK_FACTS = HookFacts(
    id="opencode",
    name_pattern="open ?code",
    other_events=(*_GENERATION_1_EVENTS, *_GENERATION_2_EVENTS),
    modules=HookModules(
        folder=".opencode",
        path_pattern=r"\.opencode/plugins?/[^/]+\.[jt]s",  # `.opencode/plugins/guard.ts`
        event_patterns=(_GENERATION_1_HANDLER, _GENERATION_2_HANDLER),
        every_event_pattern=_EVERY_EVENT_HANDLER,
    ),
)
