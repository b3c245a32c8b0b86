// What a tool call does, from the names and inputs that OpenCode, Claude Code and Gemini CLI give their tools.
import { checkDelete, checkOverwrite } from "./deletes.ts"
import { changeDirectory, expandHome } from "./paths.ts"
import type { Dialect, Scope } from "./scope.ts"
import { checkSearch } from "./search.ts"
import { checkRead } from "./secrets.ts"

const PATH_KEYS = ["path", "filePath", "file_path", "dir_path", "notebook_path"]
const GLOB_KEYS = ["include", "include_pattern", "glob"]

export interface ToolCall {
  /** The command or the files, for reports. */
  subject: string
  check(scope: Scope): void
}

/** The texts that the input has under these keys. */
function texts(input: Record<string, unknown>, ...keys: string[]): string[] {
  return keys.flatMap((key) => input[key]).filter((value) => typeof value === "string")
}

/** The files that a patch names in lines such as `*** Update File: notes.txt`. */
function patchedFiles(patch: string, verb: string): string[] {
  const lines = patch.split("\n").filter((line) => line.startsWith(`*** ${verb}: `))
  return lines.map((line) => line.slice(line.indexOf(":") + 1).trim())
}

/** Nothing, for a tool that the guard does not judge. */
export function readToolCall(tool: string, given: unknown, dialect: Dialect, home: string): ToolCall | undefined {
  const input = (given ?? {}) as Record<string, unknown>
  const toPath = (path: string) => expandHome(path.trim(), home)
  const paths = texts(input, ...PATH_KEYS).map(toPath)
  const globs = texts(input, ...GLOB_KEYS)
  const globbedPaths = globs.map((glob) => `${paths[0] ?? "."}/${toPath(glob)}`)
  const subject = [tool, ...paths, ...globs].join(" ")

  switch (tool.toLowerCase()) {
    case "bash":
    case "shell":
    case "monitor":
    case "powershell":
    case "run_shell_command": {
      const [command = ""] = texts(input, "command")
      const check = (scope: Scope) => {
        for (const folder of texts(input, "workdir", "dir_path")) changeDirectory([toPath(folder)], scope)
        scope.script(tool === "PowerShell" ? "powershell" : dialect, command, scope)
      }
      return { subject: command, check }
    }
    case "read":
    case "read_file":
    case "read_many_files":
    case "edit":
    case "multiedit":
    case "replace":
      return { subject, check: (scope) => checkRead([...paths, ...globs.map(toPath)], scope) }
    case "write":
    case "write_file":
      return { subject, check: (scope) => checkOverwrite(paths, scope) }
    case "grep":
    case "grep_search":
    case "search_file_content": {
      const check = (scope: Scope) => {
        checkRead([...paths, ...globbedPaths], scope)
        // Claude Code's Grep lists only names unless it is asked for lines.
        if (tool === "Grep" && input.output_mode !== "content") return
        const search = {
          folders: paths.length > 0 ? paths : ["."],
          patterns: texts(input, "pattern"),
          ignoresCase: tool === "Grep" ? input["-i"] === true : tool !== "grep",
          included: [...globs, ...texts(input, "type").map((type) => `*.${type}`)],
          excluded: [],
          skipsHidden: false,
          skipsIgnored: input.no_ignore !== true,
        }
        checkSearch(search, scope)
      }
      return { subject, check }
    }
    case "patch":
    case "apply_patch": {
      const [patch = ""] = texts(input, "patchText")
      const files = (verb: string) => patchedFiles(patch, verb).map(toPath)
      const updated = files("Update File")
      const written = [...files("Add File"), ...files("Move to")]
      const deleted = files("Delete File")
      const check = (scope: Scope) => {
        checkRead(updated, scope)
        checkOverwrite(written, scope)
        checkDelete(deleted, scope)
      }
      return { subject: [tool, ...updated, ...written, ...deleted].join(" "), check }
    }
    default:
      return undefined
  }
}
