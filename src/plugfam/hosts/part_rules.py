"""The types in which a host says where it looks for a plugin's parts, what it takes, and how it starts commands."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from plugfam.model import Record

# What becomes of a part's default place when the manifest names another.
ManifestEffect = Literal["adds", "replaces", "ignored"]


class FileRules(Record):
    """How a host finds and reads a kind of part that has a file each: skills, commands or agents."""

    folder: str  # the default; also the manifest's key for this kind
    pattern: str  # a regex for a file's path from such a folder
    layout: str  # the same, for people: "skills/NAME/SKILL.md"
    suffix: str = ".md"
    manifest: ManifestEffect = "ignored"
    takes_top_file: bool = False  # with no such folder, it loads a SKILL.md at the plugin's top
    top_file_hides_others: bool = False  # a SKILL.md right in the folder makes the folder a single skill
    linked_files: Literal["all", "outside", "none"] = "all"  # which links to files it loads, by where they lead

    # Its front matter.
    is_named_by_file: bool = False  # the `name` key counts for nothing
    folders_prefix_name: bool = False  # git/status.md is `git:status`
    required: Sequence[str] = ()  # without one of these keys, the part is lost
    wanted: Sequence[str] = ()  # without one of these, it loads, but the model is not told what it is for
    # "repaired" puts quotes around a one-line value that YAML refuses; "optional" falls back on `key: value` lines.
    yaml: Literal["strict", "repaired", "optional"] = "optional"
    takes_bom: bool = True
    takes_repeated_keys: bool = True
    max_name: int | None = None  # in characters
    schema: Mapping[str, Any] | None = None  # a JSON Schema that the front matter must fit


class TableRules(Record):
    """How a host finds a kind of part that stands in a JSON object: hooks or servers."""

    wrapper: str  # the key under which a file has the object: "hooks" or "mcpServers"
    file: str = ""  # the default, if there is one
    file_needs_wrapper: bool = True
    top_keys: Sequence[str] | None = None  # if set, a file with any other key at its top is lost
    manifest: ManifestEffect = "ignored"
    manifest_key: Sequence[str] = ()  # the key path in the manifest, if it is not just `wrapper`
    takes_path: bool = True  # in the manifest
    takes_list: bool = True
    inline_wrapper: Literal["required", "optional", "refused"] = "refused"
    entry: Literal["ignored", "inline", "without-manifest"] = "ignored"  # which of a marketplace entry's count
    schema: Mapping[str, Any] | None = None  # a JSON Schema for one server
    name_pattern: str = ""  # a regex that a server's name must match, if any


class StartRules(Record):
    """How a host starts a hook's or a server's command. Both start in the user's project."""

    advice: str  # how to write a path into the plugin: "${extensionPath}"
    replaced: Sequence[str] = ()  # variables for the plugin's folder, whose exact `${NAME}` it replaces as text
    exported: Sequence[str] = ()  # those that it puts into the environment
    other_replaced: Mapping[str, str] = {}  # further text that it replaces
    replaces_nested: bool = True  # also inside another variable, as in `${A:-${NAME}}`
    refused_text: str = ""  # a shell command that has this is not run
    takes_args: bool = False  # with `args`, it starts `command` with no shell
    is_posix_shell: bool = False  # the shell is `sh`, and not Bash
    is_observed: bool = True  # these rules come from running the host, and not from reading about it
    starts_in_plugin: bool = False
    cwd: Literal["ignored", "from-project", "from-plugin"] = "ignored"  # where a relative `cwd` starts


class PartRules(Record):
    """Where a host looks for each kind of part. A kind that it does not load is None."""

    manifests: Sequence[str]  # it reads the first that is there
    skills: FileRules
    hooks: TableRules
    servers: TableRules
    hook_start: StartRules
    server_start: StartRules
    commands: FileRules | None = None
    agents: FileRules | None = None
    built_in_commands: Sequence[str] = ()  # its own, if a plugin's commands have no prefix to tell them from these
    context_file: str = ""  # the default file of instructions for the model
    context_key: str = ""  # the manifest's key that names others
    paths_need_dot: bool = False  # it skips a manifest's path that does not start with `./`
    expands_globs: bool = True  # a manifest's path may be a pattern, such as `./skills/*`
    entry_adds_files: bool = False  # a marketplace entry's paths count beside a manifest too
    installs_releases: bool = False  # it prefers a release's archive, which may have files that Git does not
    follows_links: bool = True
    installs_with: Sequence[str] = ()  # the lock files with which it installs a plugin's npm packages


class MatcherRules(Record):
    """How a host compares a hook's `matcher`."""

    tool_events: Sequence[str]  # on these, it is compared with the tool's name
    tools: Sequence[str]  # the built-in ones that we know; there may be more
    words_by_event: Mapping[str, Sequence[str]]  # all that it is compared with on some other events
    server_tool: str  # the name of a tool of a plugin's own server, up to the tool: "mcp__{server}__"
    # A regex for a matcher that is a list of exact words, and one for what parts them. Any other is a regex itself.
    word_list: str = ""
    separator: str = r"\|"
    takes_lookaround: bool = True
    takes_regex_on_any_event: bool = True  # else, on events without a tool, it is one exact word
    takes_if: bool = False  # a handler's `if` narrows a tool event, and stops the hook on any other


TEXT: Mapping[str, Any] = {"type": "string"}
# What every host needs of an MCP server.
SERVER_SCHEMA: Mapping[str, Any] = {
    "type": "object",
    "description": 'Write {"command": "...", "args": [...]}.',
    "properties": {
        "command": {**TEXT, "description": "Write the program alone, and its arguments in `args`."},
        "args": {"type": "array", "items": TEXT, "description": "Write a list of strings."},
        "env": {"type": "object", "additionalProperties": {**TEXT, "description": "Put quotes around it."}},
    },
    "if": {"not": {"anyOf": [{"required": ["url"]}, {"required": ["httpUrl"]}]}},
    "then": {"required": ["command"]},
}
