"""Single changes to the sound plugins. Only the hosts say which of them are harmful.

A change may take several edits, where an author would make them as one step: moving a file and naming its new path.
"""

from differential.edits import (
    Change,
    Edit,
    bom,
    crlf,
    delete,
    drop,
    executable,
    link,
    move,
    prepend,
    put,
    swap,
    write,
)
from differential.registry import INTEGRITY
from differential.sound import (
    CLAUDE_HOOKS,
    CLAUDE_SERVERS,
    CODEX_HOOKS,
    CODEX_SERVERS,
    FOLDER,
    GEMINI_HOOKS,
    GEMINI_SERVERS,
    NAME,
    description,
)

Table = dict[str, list[Edit]]

CLAUDE = ".claude-plugin/plugin.json"
CODEX = ".codex-plugin/plugin.json"
GEMINI = "gemini-extension.json"
CLAUDE_MARKET = "/.claude-plugin/marketplace.json"
CODEX_MARKET = "/.agents/plugins/marketplace.json"
HOOKS = "hooks/hooks.json"
MCP = ".mcp.json"
START = "scripts/start.sh"
AUDIT = "scripts/audit.py"
COUNT = "scripts/count.mjs"
SERVER = "server/main.py"
AGENT = "agents/reviewer.md"
STATUS = "commands/status.md"
TOML = f"commands/{NAME}-status.toml"
START_HOOK = "hooks.SessionStart.0.hooks.0"
START_COMMAND = f"{START_HOOK}.command"
ROOT = "${CLAUDE_PLUGIN_ROOT}"
PORTABLE = "https://agent-plugins.org/schemas/1.0.0"


def trailing_comma(path: str) -> Edit:
    return swap(path, "\n}\n", ",\n}\n")


def add_front_matter(path: str, line: str) -> Edit:
    return swap(path, "\ndescription:", f"\n{line}\ndescription:")


def skill_changes(name: str) -> Table:
    folder = f"skills/{name}"
    file = f"{folder}/SKILL.md"
    sentence = description("greet")
    return {
        "skill/file-lower-case": [move(file, f"{folder}/skill.md")],
        "skill/file-suffix-upper-case": [move(file, f"{folder}/SKILL.MD")],
        "skill/file-named-readme": [move(file, f"{folder}/README.md")],
        "skill/flat-file": [move(file, f"{folder}.md")],
        "skill/directly-in-skills": [move(file, "skills/SKILL.md")],
        "skill/at-plugin-root": [move(file, "SKILL.md")],
        "skill/only-one-at-plugin-root": [move(file, "SKILL.md"), delete("skills")],
        "skill/nested": [move(folder, f"skills/group/{name}")],
        "skill/hidden-folder": [move(folder, f"skills/.{name}")],
        "skill/folder-singular": [move("skills", "skill")],
        "skill/folder-capital": [move("skills", "Skills")],
        "skill/folder-differs-from-name": [move(folder, "skills/welcome")],
        "skill/no-front-matter": [write(file, "Read the notes.\n")],
        "skill/no-name": [swap(file, f"name: {name}\n", "")],
        "skill/no-description": [swap(file, f"description: {sentence}\n", "")],
        "skill/name-with-space": [swap(file, f"name: {name}", f"name: {name} All")],
        "skill/name-too-long": [swap(file, f"name: {name}", f"name: {name}{'s' * 70}")],
        "skill/name-twice": [swap(f"skills/{name.replace('greet', 'tidy')}/SKILL.md", "tidy\n", "greet\n")],
        "skill/blank-first-line": [prepend(file, "\n")],
        "skill/comment-first": [prepend(file, "<!-- MIT License -->\n")],
        "skill/unclosed-front-matter": [swap(file, ".\n---\n", ".\n")],
        "skill/bom": [bom(file)],
        "skill/crlf": [crlf(file)],
        "skill/unquoted-colon": [swap(file, sentence, f"{sentence} Example: say hi")],
        "skill/unclosed-quote": [swap(file, sentence, f'"{sentence}')],
        "skill/folded-description": [swap(file, sentence, f">\n  {sentence}")],
        "skill/unindented-second-line": [swap(file, sentence, f"{sentence}\nAlso for hellos")],
        "skill/description-list": [swap(file, sentence, f"\n  - {sentence}")],
        "skill/long-description": [swap(file, sentence, sentence + " More." * 200)],
        "skill/two-bracket-hint": [add_front_matter(file, "argument-hint: [who] [when]")],
        "skill/unknown-key": [add_front_matter(file, "audience: everyone")],
        "skill/repeated-key": [add_front_matter(file, f"name: {name}")],
        "ignored/skill": [write(".gitignore", f"{name}/\n")],
        "link/skill-folder-inside": [move(folder, f"library/{name}"), link(folder, f"../library/{name}")],
        "link/skill-file-inside": [move(file, "library/greet.md"), link(file, "../../library/greet.md")],
    }


def hook_changes(root: str, after_tool: str, shell_tool: str, sound_hooks: dict[str, object]) -> Table:
    matcher = f"hooks.{after_tool}.0.matcher"
    start = f"{root}/{START}"
    return {
        "hooks/file-at-root": [move(HOOKS, "hooks.json")],
        "hooks/file-singular": [move(HOOKS, "hooks/hook.json")],
        "hooks/no-wrapper": [write(HOOKS, sound_hooks)],
        "hooks/trailing-comma": [trailing_comma(HOOKS)],
        "hooks/comment": [prepend(HOOKS, "// Runs the scripts.\n")],
        "hooks/bom": [bom(HOOKS)],
        "hooks/description": [put(HOOKS, "description", "Runs the scripts.")],
        "hooks/unknown-top-key": [put(HOOKS, "$schema", "./hooks.schema.json")],
        "hooks/unknown-handler-key": [put(HOOKS, f"{START_HOOK}.note", "Says hello.")],
        "hooks/event-lower-case": [swap(HOOKS, "SessionStart", "sessionStart")],
        "hooks/event-misspelt": [swap(HOOKS, after_tool, "PostTool")],
        "hooks/event-not-a-list": [
            put(HOOKS, "hooks.SessionStart", {"hooks": [{"type": "command", "command": f'"{start}"'}]})
        ],
        "hooks/no-group": [put(HOOKS, "hooks.SessionStart", [{"type": "command", "command": f'"{start}"'}])],
        "hooks/no-type": [drop(HOOKS, f"{START_HOOK}.type")],
        "hooks/unknown-type": [put(HOOKS, f"{START_HOOK}.type", "shell")],
        "hooks/no-command": [drop(HOOKS, START_COMMAND)],
        "hooks/command-list": [put(HOOKS, START_COMMAND, ["bash", start])],
        "hooks/command-and-args": [put(HOOKS, START_HOOK, {"type": "command", "command": "bash", "args": [start]})],
        "hooks/timeout-text": [put(HOOKS, f"{START_HOOK}.timeout", "30000")],
        "hooks/timeout-five": [
            put(HOOKS, f"{START_HOOK}.timeout", 5),
            swap(START, "mark hook", "sleep 0.5\nmark hook"),
        ],
        "matcher/other-case": [put(HOOKS, matcher, shell_tool.swapcase())],
        "matcher/star": [put(HOOKS, matcher, "*")],
        "matcher/empty": [put(HOOKS, matcher, "")],
        "matcher/alternatives": [put(HOOKS, matcher, f"Write|{shell_tool}")],
        "matcher/alternatives-with-spaces": [put(HOOKS, matcher, f"Write | {shell_tool}")],
        "matcher/commas": [put(HOOKS, matcher, f"Write,{shell_tool}")],
        "matcher/anchored": [put(HOOKS, matcher, f"^{shell_tool}$")],
        "matcher/prefix": [put(HOOKS, matcher, shell_tool[:3])],
        "matcher/prefix-regex": [put(HOOKS, matcher, f"{shell_tool[:2]}.")],
        "matcher/lookahead": [put(HOOKS, matcher, "^(?!Write).*")],
        "matcher/invalid-regex": [put(HOOKS, matcher, f"({shell_tool}")],
        "matcher/permission-rule": [put(HOOKS, matcher, f"{shell_tool}(echo:*)")],
        "matcher/list": [put(HOOKS, matcher, [shell_tool])],
        "matcher/unknown-source": [put(HOOKS, "hooks.SessionStart.0.matcher", "start")],
        "matcher/source-alternatives": [put(HOOKS, "hooks.SessionStart.0.matcher", "startup|resume")],
        "root/unquoted": [put(HOOKS, START_COMMAND, start)],
        "root/single-quoted": [put(HOOKS, START_COMMAND, f"'{start}'")],
        "root/only-variable-quoted": [put(HOOKS, START_COMMAND, f'"{root}"/{START}')],
        "root/no-braces": [put(HOOKS, START_COMMAND, f'"${root[2:-1]}/{START}"')],
        "root/with-default": [put(HOOKS, START_COMMAND, f'"{root[:-1]}:-.}}/{START}"')],
        "root/relative": [put(HOOKS, START_COMMAND, f"./{START}")],
        "root/project-folder": [put(HOOKS, START_COMMAND, f'"$CLAUDE_PROJECT_DIR/{START}"')],
        "root/change-folder-first": [put(HOOKS, START_COMMAND, f'cd "{root}" && ./{START}')],
        "root/read-by-script": [swap(START, '$(dirname "$0")', f"{root}/scripts")],
        "script/missing": [delete(START)],
        "script/not-executable": [executable(START, False)],
        "script/crlf": [crlf(START)],
        "script/not-executable-under-bash": [executable(START, False), put(HOOKS, START_COMMAND, f'bash "{start}"')],
        "script/crlf-under-bash": [crlf(START), put(HOOKS, START_COMMAND, f'bash "{start}"')],
        "script/no-shebang": [swap(START, "#!/bin/bash\n", "")],
        "root/bash-syntax": [put(HOOKS, START_COMMAND, f'[[ -d / ]] && "{start}"')],
        "import/node-undeclared-package": [prepend(COUNT, 'import "left-pad";\n')],
        "ignored/script-library": [write(".gitignore", "lib/\n")],
        "script/unused-broken": [write("scripts/old.py", "import left_pad\n")],
        "link/script-inside": [move("scripts", "tools"), link("scripts", "tools")],
    }


def server_changes(file: str, key: str) -> Table:
    return {
        "server/no-command": [drop(file, f"{key}.command")],
        "server/args-text": [put(file, f"{key}.args", SERVER)],
        "server/type-stdio": [put(file, f"{key}.type", "stdio")],
        "server/type-local": [put(file, f"{key}.type", "local")],
        "server/unknown-key": [put(file, f"{key}.note", "Lists notes.")],
        "server/env-number": [put(file, f"{key}.env", {"PORT": 1})],
        "server/env-unset-variable": [put(file, f"{key}.env", {"TOKEN": "${NOTES_TOKEN}"})],
        "server/script-missing": [delete(SERVER)],
        "server/import-missing": [delete("server/marks.py")],
    }


def mcp_file_changes(servers: dict[str, object]) -> Table:
    return {
        "server/file-without-dot": [move(MCP, "mcp.json")],
        "server/no-wrapper": [write(MCP, servers)],
        "server/wrapper-servers": [swap(MCP, "mcpServers", "servers")],
        "server/wrapper-snake-case": [swap(MCP, "mcpServers", "mcp_servers")],
        "server/trailing-comma": [trailing_comma(MCP)],
        "server/bom": [bom(MCP)],
        "server/broken-sibling": [put(MCP, f"mcpServers.{NAME}-other", {"args": 1})],
        "ignored/server-file": [write(".gitignore", ".mcp.json\n")],
    }


def manifest_changes(file: str) -> Table:
    return {
        "manifest/missing": [delete(file)],
        "manifest/trailing-comma": [trailing_comma(file)],
        "manifest/bom": [bom(file)],
        "manifest/crlf": [crlf(file)],
        "manifest/no-name": [drop(file, "name")],
        "manifest/name-with-space": [put(file, "name", f"{NAME} notes")],
        "manifest/name-differs": [put(file, "name", f"{NAME}-notes")],
        "manifest/name-with-underscore": [put(file, "name", f"{NAME}_notes")],
        "manifest/no-version": [drop(file, "version")],
        "manifest/version-number": [put(file, "version", 1)],
        "manifest/version-not-semver": [put(file, "version", "spring")],
        "manifest/unknown-key": [put(file, "audience", "everyone")],
        "manifest/author-text": [put(file, "author", "Example")],
        "manifest/keywords-text": [put(file, "keywords", "notes")],
        "manifest/repository-object": [put(file, "repository", {"type": "git", "url": "https://example.com/n.git"})],
    }


def path_changes(file: str, hooks: dict[str, object], servers: dict[str, object]) -> Table:
    return {
        "paths/skills-default": [put(file, "skills", "./skills/")],
        "paths/skills-no-dot": [put(file, "skills", "skills")],
        "paths/skills-moved": [move("skills", "library"), put(file, "skills", "./library")],
        "paths/skills-moved-no-dot": [move("skills", "library"), put(file, "skills", "library")],
        "paths/skills-second-folder": [move("skills/greet", "extra/greet"), put(file, "skills", "./extra")],
        "paths/skills-lists-one": [put(file, "skills", ["./skills/greet"])],
        "paths/skills-names-file": [
            move("skills/greet", "extra/greet"),
            put(file, "skills", ["./skills", "./extra/greet/SKILL.md"]),
        ],
        "paths/skills-missing": [put(file, "skills", "./library")],
        "paths/skills-empty-list": [put(file, "skills", [])],
        "paths/skills-plugin-root": [put(file, "skills", "./")],
        "paths/skills-objects": [put(file, "skills", [{"name": "greet", "path": "./skills/greet"}])],
        "paths/skills-above": [move("skills", "/shared"), put(file, "skills", "./../../shared")],
        "paths/hooks-default": [put(file, "hooks", f"./{HOOKS}")],
        "paths/hooks-moved": [move(HOOKS, "config/hooks.json"), put(file, "hooks", "./config/hooks.json")],
        "paths/hooks-second-file": [write("more.json", {"hooks": {}}), put(file, "hooks", "./more.json")],
        "paths/hooks-missing": [put(file, "hooks", "./more.json")],
        "paths/hooks-folder": [put(file, "hooks", "./hooks/")],
        "paths/hooks-empty-object": [put(file, "hooks", {})],
        "paths/hooks-inline": [delete(HOOKS), put(file, "hooks", hooks)],
        "paths/hooks-inline-wrapped": [delete(HOOKS), put(file, "hooks", {"hooks": hooks})],
        "paths/servers-inline": [delete(MCP), put(file, "mcpServers", servers)],
        "paths/servers-inline-wrapped": [delete(MCP), put(file, "mcpServers", {"mcpServers": servers})],
        "paths/servers-moved": [move(MCP, "servers.json"), put(file, "mcpServers", "./servers.json")],
        "paths/servers-list": [move(MCP, "servers.json"), put(file, "mcpServers", ["./servers.json"])],
        "paths/servers-second-file": [write("more.json", {"mcpServers": {}}), put(file, "mcpServers", "./more.json")],
        "paths/servers-missing": [put(file, "mcpServers", "./more.json")],
        "link/skill-folder-above": [
            move("skills/greet", "/shared/greet"),
            link("skills/greet", "../../../shared/greet"),
        ],
        "link/script-library-above": [move("scripts/lib", "/shared"), link("scripts/lib", "../../../shared")],
        "link/dangling": [link("NOTES.md", "missing.md")],
        "above/shell-library": [
            move("scripts/lib/mark.sh", "/shared/mark.sh"),
            swap(START, "/lib/", "/../../../shared/"),
        ],
        "above/node-import": [
            move("scripts/lib/mark.mjs", "/shared/mark.mjs"),
            swap(COUNT, "./lib/", "../../../shared/"),
        ],
        "ignored/by-repository-root": [write("/.gitignore", "lib/\n")],
        "ignored/export-ignore": [write(".gitattributes", "scripts export-ignore\n")],
    }


def marketplace_changes(file: str, source: str) -> Table:
    return {
        "market/source-missing": [put(file, source, "./plugins/gone")],
        "market/source-other-case": [put(file, source, f"./Plugins/{NAME}")],
        "market/source-no-dot": [put(file, source, FOLDER)],
        "market/source-trailing-slash": [put(file, source, f"./{FOLDER}/")],
        "market/source-backslashes": [put(file, source, f".\\plugins\\{NAME}")],
        "market/source-parent": [put(file, source, f"../{FOLDER}")],
        "market/source-parent-inside": [put(file, source, f"./plugins/../{FOLDER}")],
        "market/source-one-level-short": [put(file, source, "./plugins")],
        "market/source-is-link": [link("/current", FOLDER), put(file, source, "./current")],
        "market/no-source": [drop(file, "plugins.0.source")],
        "market/unlisted": [put(file, "plugins", [])],
        "market/no-name": [drop(file, "name")],
        "market/name-with-space": [put(file, "name", "my yard")],
        "market/trailing-comma": [trailing_comma(file)],
        "market/bom": [bom(file)],
        "market/file-at-root": [move(file, "/marketplace.json")],
        "market/entry-version-differs": [put(file, "plugins.0.version", "2.0.0")],
        "market/entry-unknown-key": [put(file, "plugins.0.audience", "everyone")],
        "market/broken-sibling": [swap(file, '"plugins": [', '"plugins": [{"name": "other", "source": 1},')],
        "market/nameless-sibling": [swap(file, '"plugins": [', '"plugins": [{"source": "./other"},')],
        "market/entry-twice": [swap(file, '"plugins": [', f'"plugins": [{{"name": "{NAME}", "source": "./old"}},')],
        "market/plugin-root": [put(file, "metadata", {"pluginRoot": "./plugins"}), put(file, source, NAME)],
        "market/plugin-root-and-dot": [
            put(file, "metadata", {"pluginRoot": "./plugins"}),
            put(file, source, f"./{NAME}"),
        ],
        "market/plugin-root-and-full-path": [put(file, "metadata", {"pluginRoot": "./plugins"})],
    }


def entry(key: str, value: object) -> Edit:
    return put(CLAUDE_MARKET, f"plugins.0.{key}", value)


def claude_server(command: str, *arguments: str, **more: str) -> Edit:
    return put(MCP, "mcpServers.notes", {"command": command, "args": arguments, **more})


def codex_server(command: str, *arguments: str, **more: str) -> Edit:
    return put(MCP, f"mcpServers.{NAME}-notes", {"command": command, "args": arguments, **more})


def gemini_server(command: str, *arguments: str, **more: str) -> Edit:
    return put(GEMINI, f"mcpServers.{NAME}-notes", {"command": command, "args": arguments, **more})


# What an interpreter does with a script is the same in each host, so one host is asked.
SCRIPTS: Table = {
    "script/other-case": [move(START, "scripts/Start.sh")],
    "script/posix-no-shebang": [swap(START, "#!/bin/bash\nset -euo pipefail", "set -eu")],
    "script/crlf-one-command-under-bash": [
        write("scripts/run.sh", 'bash "$(dirname "$0")/start.sh"\r\n'),
        put(HOOKS, START_COMMAND, f'bash "{ROOT}/scripts/run.sh"'),
    ],
    "script/bom": [bom(START)],
    "script/bash-under-sh": [prepend(START, "names=(a b)\n"), put(HOOKS, START_COMMAND, f'sh "{ROOT}/{START}"')],
    "script/shebang-of-other-machine": [swap(START, "/bin/bash", "/opt/homebrew/bin/bash")],
    "script/crlf-by-attributes": [write(".gitattributes", "*.sh text eol=crlf\n")],
    "script/crlf-undone-by-attributes": [crlf(START), write(".gitattributes", "*.sh text eol=lf\n")],
    "script/crlf-in-sourced-file": [crlf("scripts/lib/mark.sh")],
    "script/crlf-python": [crlf(AUDIT)],
    "script/crlf-node": [crlf(COUNT)],
    "script/python-direct-not-executable": [swap(HOOKS, "python3 ", "")],
    "script/python-direct": [swap(HOOKS, "python3 ", ""), executable(AUDIT, True)],
    "script/python-direct-crlf": [swap(HOOKS, "python3 ", ""), executable(AUDIT, True), crlf(AUDIT)],
    "script/node-direct-no-shebang": [swap(HOOKS, "node ", ""), executable(COUNT, True)],
    "script/python-syntax-error": [prepend(AUDIT, 'print "start"\n')],
    "script/unused-not-executable": [write("scripts/release.sh", "#!/bin/sh\r\necho done\r\n")],
    "import/shell-missing": [delete("scripts/lib/mark.sh")],
    "import/shell-relative-to-project": [swap(START, '$(dirname "$0")', "./scripts")],
    "import/shell-unquoted": [swap(START, '"$(dirname "$0")/lib/mark.sh"', "$(dirname $0)/lib/mark.sh")],
    "import/shell-optional": [swap(START, "mark hook", 'if [ -f "$0.local" ]; then . "$0.local"; fi\nmark hook')],
    "import/python-missing": [delete("scripts/marks.py")],
    "import/python-other-case": [move("scripts/marks.py", "scripts/Marks.py")],
    "import/python-relative": [swap(AUDIT, "from marks", "from .marks")],
    "import/python-from-plugin-root": [swap(AUDIT, "from marks", "from scripts.marks")],
    "import/python-path-extended": [
        move("scripts/marks.py", "core/marks.py"),
        prepend(AUDIT, 'import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), "..", "core"))\n'),
    ],
    "import/python-second-level-missing": [prepend("scripts/marks.py", "import note_settings\n")],
    "import/python-undeclared-package": [prepend(AUDIT, "import httpx\n")],
    "import/python-only-in-requirements": [prepend(AUDIT, "import httpx\n"), write("requirements.txt", "httpx\n")],
    "import/python-optional": [prepend(AUDIT, "try:\n    import httpx\nexcept ImportError:\n    httpx = None\n")],
    "import/python-standard-library": [prepend(AUDIT, "import sqlite3\n")],
    "import/node-missing": [delete("scripts/lib/mark.mjs")],
    "import/node-other-case": [swap(COUNT, "lib/mark", "lib/Mark")],
    "import/node-no-suffix": [swap(COUNT, "mark.mjs", "mark")],
    "import/node-second-level-missing": [prepend("scripts/lib/mark.mjs", 'import "./settings.mjs";\n')],
    "import/node-built-in": [prepend(COUNT, 'import "path";\n')],
    "import/node-in-comment": [prepend(COUNT, '// import "left-pad";\n')],
    "import/node-optional": [prepend(COUNT, 'try { await import("left-pad"); } catch {}\n')],
    "import/node-require-in-module": [prepend(COUNT, 'require("path");\n')],
    "above/python-path": [
        move("scripts/marks.py", "/shared/marks.py"),
        prepend(
            AUDIT, 'import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), "../../../shared"))\n'
        ),
    ],
    "above/hook-script": [move("scripts", "/scripts"), swap(HOOKS, "/scripts/", "/../../scripts/")],
    "ignored/built-server": [move("server", "dist"), swap(MCP, "/server/", "/dist/"), write(".gitignore", "dist/\n")],
    "ignored/unused": [write(".gitignore", "*.log\n"), write("debug.log", "Started.\n")],
    "ignored/npmignore": [write(".npmignore", "scripts/\n")],
}

USES_PAD = prepend(COUNT, 'import "pad";\n')
PAD = {"name": "pad", "version": "1.0.0"}
NEEDS_PAD = {"name": "notes", "version": "1.0.0", "dependencies": {"pad": "^1.0.0"}}
DEVELOPS_WITH_PAD = {"name": "notes", "version": "1.0.0", "devDependencies": {"pad": "^1.0.0"}}
NEEDS_LOCAL_PAD = {"name": "notes", "version": "1.0.0", "dependencies": {"pad": "file:vendor/pad"}}
LOCKED_PAD = {"version": "1.0.0", "integrity": INTEGRITY}


def npm_project(folder: str, package: object, locked: dict[str, object]) -> list[Edit]:
    lock = {"name": "notes", "version": "1.0.0", "lockfileVersion": 3, "packages": {"": package, **locked}}
    return [USES_PAD, write(f"{folder}package.json", package), write(f"{folder}package-lock.json", lock)]


PACKAGES: Table = {
    "package/declared-without-lock": [USES_PAD, write("package.json", NEEDS_PAD)],
    "package/declared-with-lock": npm_project("", NEEDS_PAD, {"node_modules/pad": LOCKED_PAD}),
    "package/lock-in-subfolder": npm_project("scripts/", NEEDS_PAD, {"node_modules/pad": LOCKED_PAD}),
    "package/for-development-with-lock": npm_project(
        "", DEVELOPS_WITH_PAD, {"node_modules/pad": LOCKED_PAD | {"dev": True}}
    ),
    "package/missing-from-lock": npm_project("", NEEDS_PAD, {}),
    "package/local-with-lock": [
        *npm_project(
            "", NEEDS_LOCAL_PAD, {"node_modules/pad": {"resolved": "vendor/pad", "link": True}, "vendor/pad": PAD}
        ),
        write("vendor/pad/package.json", PAD),
        write("vendor/pad/index.js", "\n"),
    ],
    "package/yarn-lock": [
        USES_PAD,
        write("package.json", NEEDS_PAD),
        write("yarn.lock", 'pad@^1.0.0:\n  version "1.0.0"\n'),
    ],
    "package/committed-node-modules": [USES_PAD, write("node_modules/pad/index.js", "\n")],
    "package/ignored-node-modules": [
        USES_PAD,
        write("node_modules/pad/index.js", "\n"),
        write(".gitignore", "node_modules\n"),
    ],
}

AGENTS: Table = {
    "agent/nested": [move(AGENT, "agents/team/reviewer.md")],
    "agent/folder-singular": [move("agents", "agent")],
    "agent/suffix-txt": [move(AGENT, "agents/reviewer.txt")],
    "agent/suffix-upper-case": [move(AGENT, "agents/reviewer.MD")],
    "agent/underscore-file": [move(AGENT, "agents/_reviewer.md")],
    "agent/file-differs-from-name": [move(AGENT, "agents/critic.md")],
    "agent/no-front-matter": [write(AGENT, "Review the notes.\n")],
    "agent/no-name": [swap(AGENT, "\nname:", "\n# name:")],
    "agent/no-description": [swap(AGENT, "\ndescription:", "\n# description:")],
    "agent/name-with-space": [swap(AGENT, "reviewer\n", "reviewer Two\n")],
    "agent/blank-first-line": [prepend(AGENT, "\n")],
    "agent/bom": [bom(AGENT)],
    "agent/crlf": [crlf(AGENT)],
    "agent/unquoted-colon": [swap(AGENT, ".\n---", ". Example: review\n---")],
    "agent/unindented-example": [swap(AGENT, ".\n---", '.\n\n<example>\nuser: "Review it"\n</example>\n---')],
    "agent/color": [add_front_matter(AGENT, "color: blue")],
    "agent/model-inherit": [add_front_matter(AGENT, "model: inherit")],
    "agent/tools-text": [add_front_matter(AGENT, "tools: Read, Grep")],
    "agent/tools-of-claude-code": [add_front_matter(AGENT, "tools: [Read, Grep]")],
    "agent/tools-of-gemini": [add_front_matter(AGENT, "tools: [read_file, grep_search]")],
    "agent/readme-beside": [write("agents/README.md", "# Agents\n")],
    "link/agent-file-inside": [move(AGENT, "library/reviewer.md"), link(AGENT, "../library/reviewer.md")],
}

CLAUDE_ONLY: Table = {
    "market/no-owner": [drop(CLAUDE_MARKET, "owner")],
    "market/owner-text": [put(CLAUDE_MARKET, "owner", "Example")],
    "market/reserved-name": [put(CLAUDE_MARKET, "name", "claude-plugins-official")],
    "market/source-in-codex-form": [entry("source", {"source": "local", "path": f"./{FOLDER}"})],
    "market/source-git-subdir": [
        entry("source", {"source": "git-subdir", "url": "https://yard.example/@MARKET@.git", "path": FOLDER})
    ],
    "entry/author-text": [entry("author", "Example")],
    "entry/not-strict": [entry("strict", False)],
    "entry/not-strict-no-manifest": [entry("strict", False), delete(CLAUDE)],
    "entry/not-strict-parts-and-manifest": [entry("strict", False), entry("commands", ["./commands"])],
    "entry/not-strict-parts-in-manifest": [entry("strict", False), put(CLAUDE, "commands", ["./commands"])],
    "entry/not-strict-one-skill": [entry("strict", False), delete(CLAUDE), entry("skills", ["./skills/greet"])],
    "entry/not-strict-one-command": [entry("strict", False), delete(CLAUDE), entry("commands", [f"./{STATUS}"])],
    "entry/not-strict-one-agent": [entry("strict", False), delete(CLAUDE), entry("agents", [f"./{AGENT}"])],
    "entry/repository-root-one-skill": [
        move(f"/{FOLDER}", "/."),
        delete("/.claude-plugin/plugin.json"),
        entry("source", "./"),
        entry("strict", False),
        entry("skills", ["./skills/greet"]),
    ],
    "entry/repository-root": [move(f"/{FOLDER}", "/."), entry("source", "./")],
    "entry/repository-root-dot": [move(f"/{FOLDER}", "/."), entry("source", ".")],
    "entry/one-skill": [entry("skills", ["./skills/greet"])],
    "entry/one-command": [entry("commands", [f"./{STATUS}"])],
    "entry/one-agent": [entry("agents", [f"./{AGENT}"])],
    "entry/one-command-no-manifest": [delete(CLAUDE), entry("commands", [f"./{STATUS}"])],
    "entry/missing-skill": [entry("skills", ["./skills/gone"])],
    "entry/path-no-dot": [entry("skills", ["skills/greet"])],
    "entry/hooks-inline": [delete(HOOKS), entry("hooks", CLAUDE_HOOKS)],
    "entry/hooks-path": [move(HOOKS, "config/hooks.json"), entry("hooks", "./config/hooks.json")],
    "entry/servers-inline": [delete(MCP), entry("mcpServers", CLAUDE_SERVERS)],
    "entry/servers-inline-no-manifest": [delete(MCP), delete(CLAUDE), entry("mcpServers", CLAUDE_SERVERS)],
    "manifest/at-root": [move(CLAUDE, "plugin.json")],
    "manifest/homepage-not-url": [put(CLAUDE, "homepage", "notes")],
    "manifest/description-null": [put(CLAUDE, "description", None)],
    "manifest/missing-dependency": [put(CLAUDE, "dependencies", ["other"])],
    "manifest/npm-dependencies": [put(CLAUDE, "dependencies", {"left-pad": "^1.0.0"})],
    "manifest/disabled-by-default": [put(CLAUDE, "defaultEnabled", False)],
    "manifest/setting-without-title": [put(CLAUDE, "userConfig", {"token": {"type": "string"}})],
    "paths/commands-lists-one": [put(CLAUDE, "commands", [f"./{STATUS}"])],
    "paths/commands-default": [put(CLAUDE, "commands", "./commands")],
    "paths/commands-empty-list": [put(CLAUDE, "commands", [])],
    "paths/commands-glob": [put(CLAUDE, "commands", "./commands/*.md")],
    "paths/commands-other-case": [put(CLAUDE, "commands", "./Commands")],
    "paths/commands-root-variable": [put(CLAUDE, "commands", f"{ROOT}/commands")],
    "paths/commands-map": [
        put(CLAUDE, "commands", {"status": {"source": f"./{STATUS}"}, "sync": {"source": "./commands/sync.md"}})
    ],
    "paths/commands-second-folder": [move(STATUS, "extra/status.md"), put(CLAUDE, "commands", "./extra")],
    "paths/agents-lists-one": [put(CLAUDE, "agents", [f"./{AGENT}"])],
    "paths/agents-lists-all": [put(CLAUDE, "agents", [f"./{AGENT}", "./agents/planner.md"])],
    "paths/agents-folder": [put(CLAUDE, "agents", "./agents/")],
    "paths/agents-one-missing": [put(CLAUDE, "agents", [f"./{AGENT}", "./agents/planner.md", "./agents/gone.md"])],
    "skill/in-manifest-folder": [move("skills", ".claude-plugin/skills")],
    "skill/in-project-folder": [move("skills", ".claude/skills")],
    "skill/not-for-the-model": [add_front_matter("skills/greet/SKILL.md", "disable-model-invocation: true")],
    "skill/not-for-the-user": [add_front_matter("skills/greet/SKILL.md", "user-invocable: false")],
    "command/nested": [move(STATUS, "commands/notes/status.md")],
    "command/folder-singular": [move("commands", "command")],
    "command/in-manifest-folder": [move("commands", ".claude-plugin/commands")],
    "command/suffix-markdown": [move(STATUS, "commands/status.markdown")],
    "command/suffix-upper-case": [move(STATUS, "commands/status.MD")],
    "command/no-front-matter": [write(STATUS, "Show the state.\n")],
    "command/name-differs": [add_front_matter(STATUS, "name: state")],
    "command/same-name-as-skill": [move(STATUS, "commands/greet.md")],
    "command/skill-file-beside": [write("commands/SKILL.md", "Show the state.\n")],
    "link/command-file-inside": [move(STATUS, "library/status.md"), link(STATUS, "../library/status.md")],
    "link/command-file-above": [move(STATUS, "/shared/status.md"), link(STATUS, "../../../shared/status.md")],
    "link/hooks-file-inside": [move(HOOKS, "config/hooks.json"), link(HOOKS, "../config/hooks.json")],
    "link/command-folder-inside": [move("commands", "library"), link("commands", "library")],
    "link/agent-file-above": [move(AGENT, "/shared/reviewer.md"), link(AGENT, "../../../shared/reviewer.md")],
    "hooks/broken-stop-sibling": [put(HOOKS, "hooks.Stop", [{"hooks": [{"type": "command"}]}])],
    "hooks/broken-permission-sibling": [put(HOOKS, "hooks.PermissionRequest", [{"hooks": [{"type": "command"}]}])],
    "hooks/pre-tool-no-wrapper": [write(HOOKS, {"PreToolUse": CLAUDE_HOOKS["PostToolUse"], **CLAUDE_HOOKS})],
    "entry/hooks-path-no-manifest": [
        move(HOOKS, "config/hooks.json"),
        delete(CLAUDE),
        entry("hooks", "./config/hooks.json"),
    ],
    "entry/hooks-inline-beside-file": [entry("hooks", {"SessionStart": CLAUDE_HOOKS["SessionStart"]})],
    "entry/command-elsewhere": [move(STATUS, "extra/status.md"), entry("commands", ["./extra/status.md"])],
    "entry/command-elsewhere-no-manifest": [
        move(STATUS, "extra/status.md"),
        delete(CLAUDE),
        entry("commands", ["./extra/status.md"]),
    ],
    "entry/not-strict-servers-and-manifest": [entry("strict", False), entry("mcpServers", CLAUDE_SERVERS)],
    "agent/name-twice": [swap("agents/planner.md", "name: planner", "name: reviewer")],
    "hooks/event-of-gemini-added": [put(HOOKS, "hooks.AfterTool", GEMINI_HOOKS["AfterTool"])],
    "hooks/broken-pre-tool-sibling": [
        put(HOOKS, "hooks.PreToolUse", [{"matcher": "Write", "hooks": [{"type": "command"}]}])
    ],
    "hooks/if-on-session-start": [put(HOOKS, f"{START_HOOK}.if", "Bash(echo *)")],
    "hooks/if-on-tool": [put(HOOKS, "hooks.PostToolUse.0.hooks.0.if", "Bash(echo *)")],
    "hooks/undeclared-setting": [put(HOOKS, START_COMMAND, f'"{ROOT}/{START}" "${{user_config.token}}"')],
    "root/of-codex": [swap(HOOKS, ROOT, "${PLUGIN_ROOT}")],
    "root/of-gemini": [swap(HOOKS, ROOT, "${extensionPath}")],
    "root/misspelt": [swap(HOOKS, ROOT, "${CLAUDE_PLUGIN_DIR}")],
    "root/authors-checkout": [swap(HOOKS, ROOT, f"/home/author/yard/{FOLDER}")],
    "server/file-in-manifest-folder": [move(MCP, ".claude-plugin/.mcp.json")],
    "server/relative": [claude_server("python3", f"./{SERVER}")],
    "server/relative-with-cwd": [claude_server("python3", SERVER, cwd=ROOT)],
    "server/relative-redefined-in-file": [
        claude_server("python3", f"./{SERVER}"),
        write("claude.json", {"mcpServers": CLAUDE_SERVERS}),
        put(CLAUDE, "mcpServers", "./claude.json"),
    ],
    "server/relative-redefined-inline": [
        claude_server("python3", f"./{SERVER}"),
        put(CLAUDE, "mcpServers", CLAUDE_SERVERS),
    ],
    "server/redefined-as-relative": [
        put(CLAUDE, "mcpServers", {"notes": {"command": "python3", "args": [f"./{SERVER}"]}})
    ],
    "server/root-no-braces": [claude_server("python3", f"$CLAUDE_PLUGIN_ROOT/{SERVER}")],
    "server/root-with-default": [claude_server("python3", f"${{CLAUDE_PLUGIN_ROOT:-.}}/{SERVER}")],
    "server/root-of-codex": [claude_server("python3", f"${{PLUGIN_ROOT}}/{SERVER}")],
    "server/quoted-argument": [claude_server("python3", f'"{ROOT}/{SERVER}"')],
    "server/one-command-line": [claude_server(f"python3 {ROOT}/{SERVER}")],
    "server/direct": [claude_server(f"{ROOT}/{SERVER}"), executable(SERVER, True)],
    "server/direct-not-executable": [claude_server(f"{ROOT}/{SERVER}")],
    "server/shell-unquoted": [claude_server("sh", "-c", f"python3 {ROOT}/{SERVER}")],
    "server/shell-reads-variable": [claude_server("sh", "-c", f'python3 "$CLAUDE_PLUGIN_ROOT/{SERVER}"')],
    "server/undeclared-setting": [put(MCP, "mcpServers.notes.env", {"TOKEN": "${user_config.token}"})],
}

PORTABLE_MANIFEST = write(
    "plugin.json", {"$schema": f"{PORTABLE}/plugin.schema.json", "name": NAME, "version": "1.0.0"}
)
PORTABLE_SERVER = {"type": "stdio", "command": "python3", "args": [f"${{PLUGIN_ROOT}}/{SERVER}"]}
PORTABLE_SERVERS = write(
    "mcp.json", {"$schema": f"{PORTABLE}/mcp.schema.json", "mcpServers": {f"{NAME}-notes": PORTABLE_SERVER}}
)
CODEX_ONLY: Table = {
    "market/source-text": [put(CODEX_MARKET, "plugins.0.source", f"./{FOLDER}")],
    "market/no-policy": [drop(CODEX_MARKET, "plugins.0.policy")],
    "market/policy-lower-case": [put(CODEX_MARKET, "plugins.0.policy.installation", "available")],
    "market/not-available": [put(CODEX_MARKET, "plugins.0.policy.installation", "NOT_AVAILABLE")],
    "market/in-claude-folder": [move(CODEX_MARKET, CLAUDE_MARKET)],
    "market/in-cursor-folder": [move(CODEX_MARKET, "/.cursor-plugin/marketplace.json")],
    "market/in-codex-folder": [move(CODEX_MARKET, "/.codex-plugin/marketplace.json")],
    "market/empty-one-hides-claude-file": [
        move(CODEX_MARKET, CLAUDE_MARKET),
        write(CODEX_MARKET, {"name": "@MARKET@", "plugins": []}),
    ],
    "entry/repository-root": [move(f"/{FOLDER}", "/."), put(CODEX_MARKET, "plugins.0.source.path", "./")],
    "entry/one-skill": [put(CODEX_MARKET, "plugins.0.skills", ["./skills/greet"])],
    "entry/one-skill-no-manifest": [delete(CODEX), put(CODEX_MARKET, "plugins.0.skills", ["./skills/greet"])],
    "manifest/in-claude-folder": [move(CODEX, CLAUDE)],
    "manifest/in-cursor-folder": [move(CODEX, ".cursor-plugin/plugin.json")],
    "manifest/at-root": [move(CODEX, "plugin.json")],
    "manifest/version-with-space": [put(CODEX, "version", "1.0 beta")],
    "manifest/interface-text": [put(CODEX, "interface", "Notes")],
    "manifest/portable-beside": [PORTABLE_MANIFEST],
    "manifest/portable-beside-with-servers": [PORTABLE_MANIFEST, PORTABLE_SERVERS],
    "manifest/portable-alone": [PORTABLE_MANIFEST, PORTABLE_SERVERS, delete(CODEX), delete(MCP)],
    "manifest/portable-beside-hooks-named": [PORTABLE_MANIFEST, PORTABLE_SERVERS, put(CODEX, "hooks", f"./{HOOKS}")],
    "manifest/portable-with-hooks": [
        PORTABLE_MANIFEST,
        PORTABLE_SERVERS,
        put("plugin.json", "extensions", {"com.openai": {"hooks": f"./{HOOKS}"}}),
    ],
    "manifest/missing-and-bare-entry": [delete(CODEX), drop(CODEX_MARKET, "plugins.0.category")],
    "paths/hooks-list": [move(HOOKS, "more.json"), put(CODEX, "hooks", ["./more.json"])],
    "paths/hooks-empty-list": [put(CODEX, "hooks", [])],
    "paths/hooks-moved-no-dot": [move(HOOKS, "more.json"), put(CODEX, "hooks", "more.json")],
    "skill/six-folders-deep": [move("skills/greet", "skills/a/b/c/d/e/greet")],
    "skill/seven-folders-deep": [move("skills/greet", "skills/a/b/c/d/e/f/greet")],
    "skill/inside-another": [move("skills/greet", "skills/tidy/greet")],
    "link/manifest-inside": [move(CODEX, CLAUDE), link(CODEX, f"../{CLAUDE}")],
    "skill/not-for-the-model": [
        write("skills/greet/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    ],
    "skill/broken-metadata": [write("skills/greet/agents/openai.yaml", "interface: [\n")],
    "command/added": [write(STATUS, "---\ndescription: Shows the state.\n---\nShow the state.\n")],
    "command/added-with-arguments": [write(STATUS, "---\ndescription: Shows the state.\n---\nShow $ARGUMENTS.\n")],
    "command/added-without-description": [write(STATUS, "Show the state.\n")],
    "hooks/event-of-claude-code-added": [put(HOOKS, "hooks.Notification", CODEX_HOOKS["SessionStart"])],
    "hooks/prompt-handler-added": [
        put(HOOKS, "hooks.Stop", [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}])
    ],
    "hooks/async": [put(HOOKS, f"{START_HOOK}.async", True)],
    "matcher/model-tool-name": [put(HOOKS, "hooks.PostToolUse.0.matcher", "exec_command")],
    "matcher/shell": [put(HOOKS, "hooks.PostToolUse.0.matcher", "shell")],
    "root/of-claude-code": [swap(HOOKS, "${PLUGIN_ROOT}", ROOT)],
    "root/codex-prefix": [swap(HOOKS, "${PLUGIN_ROOT}", "${CODEX_PLUGIN_ROOT}")],
    "server/no-cwd": [codex_server("python3", f"./{SERVER}")],
    "server/root-variable": [codex_server("python3", f"${{PLUGIN_ROOT}}/{SERVER}")],
    "server/root-of-claude-code": [codex_server("python3", f"{ROOT}/{SERVER}")],
    "server/cwd-root-variable": [codex_server("python3", SERVER, cwd="${PLUGIN_ROOT}")],
    "server/cwd-subfolder": [codex_server("python3", "main.py", cwd="server")],
    "server/shell-reads-variable": [codex_server("sh", "-c", f'python3 "$PLUGIN_ROOT/{SERVER}"')],
    "server/direct": [codex_server(f"./{SERVER}", cwd="."), executable(SERVER, True)],
    "server/direct-not-executable": [codex_server(f"./{SERVER}", cwd=".")],
    "server/one-command-line": [codex_server(f"python3 {SERVER}", cwd=".")],
    "server/name-with-space": [swap(MCP, "-notes", " notes")],
}

GEMINI_ONLY: Table = {
    "manifest/in-subfolder": [move(GEMINI, f"{FOLDER}/{GEMINI}")],
    "manifest/hooks-inline": [delete(HOOKS), put(GEMINI, "hooks", GEMINI_HOOKS)],
    "manifest/skills-path": [move("skills", "library"), put(GEMINI, "skills", "./library")],
    "context/named": [move("GEMINI.md", "AGENTS.md"), put(GEMINI, "contextFileName", "AGENTS.md")],
    "context/list": [put(GEMINI, "contextFileName", ["README.md", "GEMINI.md"])],
    "context/names-another": [put(GEMINI, "contextFileName", "README.md")],
    "context/missing": [put(GEMINI, "contextFileName", "AGENTS.md")],
    "context/above": [put(GEMINI, "contextFileName", "../GEMINI.md")],
    "context/lower-case": [move("GEMINI.md", "gemini.md")],
    "context/imported": [move("GEMINI.md", "docs/notes.md"), write("GEMINI.md", "@./docs/notes.md\n")],
    "link/context-inside": [move("GEMINI.md", "AGENTS.md"), link("GEMINI.md", "AGENTS.md")],
    "link/dangling": [link("NOTES.md", "missing.md")],
    "command/markdown": [move(TOML, f"commands/{NAME}-status.md")],
    "command/folder-singular": [move("commands", "command")],
    "command/no-prompt": [swap(TOML, "prompt =", "text =")],
    "command/no-description": [swap(TOML, "description =", "# description =")],
    "command/unknown-key": [prepend(TOML, 'audience = "everyone"\n')],
    "command/invalid-escape": [swap(TOML, "Show the", "Match \\d. Show the")],
    "command/bom": [bom(TOML)],
    "command/crlf": [crlf(TOML)],
    "hooks/event-of-claude-code": [swap(HOOKS, "AfterTool", "PostToolUse")],
    "matcher/tool-of-claude-code": [put(HOOKS, "hooks.AfterTool.0.matcher", "Bash")],
    "root/of-claude-code": [swap(HOOKS, "${extensionPath}", ROOT)],
    "root/separator-variable": [swap(HOOKS, "/scripts/", "${/}scripts${/}")],
    "server/in-mcp-file": [drop(GEMINI, "mcpServers"), write(MCP, {"mcpServers": GEMINI_SERVERS})],
    "server/path-to-file": [put(GEMINI, "mcpServers", "./.mcp.json"), write(MCP, {"mcpServers": GEMINI_SERVERS})],
    "server/relative": [gemini_server("python3", f"./{SERVER}")],
    "server/relative-with-cwd": [gemini_server("python3", SERVER, cwd="${extensionPath}")],
    "server/cwd-dot": [gemini_server("python3", SERVER, cwd=".")],
    "server/root-of-claude-code": [gemini_server("python3", f"{ROOT}/{SERVER}")],
    "server/one-command-line": [gemini_server(f"python3 ${{extensionPath}}/{SERVER}")],
}

BOTH_ROOTS = "${extensionPath}${CLAUDE_PLUGIN_ROOT}"
FOR_ALL_HOSTS: Table = {
    "all/sound": [],
    "all/only-root-of-claude-code": [swap(HOOKS, BOTH_ROOTS, ROOT)],
    "all/only-root-of-gemini": [swap(HOOKS, BOTH_ROOTS, "${extensionPath}")],
    "all/root-with-fallback": [swap(HOOKS, BOTH_ROOTS, "${CLAUDE_PLUGIN_ROOT:-${extensionPath}}")],
    "all/no-codex-manifest": [delete(CODEX)],
    "all/codex-version-differs": [put(CODEX, "version", "2.0.0")],
    "all/agent-with-tools": [add_front_matter(AGENT, "tools: Read, Grep")],
}

TABLES = {
    "claude-code": [
        {"sound": []},
        marketplace_changes(CLAUDE_MARKET, "plugins.0.source"),
        manifest_changes(CLAUDE),
        path_changes(CLAUDE, CLAUDE_HOOKS, CLAUDE_SERVERS),
        skill_changes("greet"),
        AGENTS,
        hook_changes(ROOT, "PostToolUse", "Bash", CLAUDE_HOOKS),
        server_changes(MCP, "mcpServers.notes"),
        mcp_file_changes(CLAUDE_SERVERS),
        SCRIPTS,
        PACKAGES,
        CLAUDE_ONLY,
    ],
    "codex": [
        {"sound": []},
        marketplace_changes(CODEX_MARKET, "plugins.0.source.path"),
        manifest_changes(CODEX),
        path_changes(CODEX, CODEX_HOOKS, CODEX_SERVERS),
        skill_changes("greet"),
        hook_changes("${PLUGIN_ROOT}", "PostToolUse", "Bash", CODEX_HOOKS),
        server_changes(MCP, f"mcpServers.{NAME}-notes"),
        mcp_file_changes(CODEX_SERVERS),
        PACKAGES,
        CODEX_ONLY,
    ],
    "gemini": [
        {"sound": []},
        manifest_changes(GEMINI),
        skill_changes(f"{NAME}-greet"),
        AGENTS,
        hook_changes("${extensionPath}", "AfterTool", "run_shell_command", GEMINI_HOOKS),
        server_changes(GEMINI, f"mcpServers.{NAME}-notes"),
        PACKAGES,
        GEMINI_ONLY,
    ],
}


def all_changes() -> list[Change]:
    changes = []
    for host, tables in TABLES.items():
        for table in tables:
            for name, edits in table.items():
                changes.append(Change(host, name, tuple(edits), plugin=host))
        for name, edits in FOR_ALL_HOSTS.items():
            changes.append(Change(host, name, tuple(edits), plugin="all"))
    return changes


CHANGES = all_changes()
