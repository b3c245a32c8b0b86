// The guard of one project, the same in both generations of OpenCode.
import { homedir } from "node:os"
import { resolve } from "node:path"
import { CodedError } from "@plugfam/kit/errors"
import { MAX_LENGTH, POSIX_SHELLS, POWERSHELL_SHELLS } from "./constants.ts"
import { guardError } from "./errors.ts"
import { physical, programName, STRANDED, within } from "./paths.ts"
import { checkPosix } from "./posix.ts"
import { powerShellChecker } from "./powershell.ts"
import type { Dialect, Place, Scope } from "./scope.ts"
import { checkRead } from "./secrets.ts"

const SHELLS = { posix: POSIX_SHELLS, powershell: POWERSHELL_SHELLS }
const SHELL_TOOLS = ["bash", "shell"]
const READING_TOOLS = ["read", "grep", "edit", "patch", "apply_patch"]
const PATCHED_FILE = /(?<=^\*\*\* Update File: ).+/gm
const EXCERPT_LENGTH = 500

/** The inputs of OpenCode's tools that name a command or a file. */
type Input = Partial<Record<"command" | "workdir" | "path" | "filePath" | "include" | "patchText", string>>

function findPlace(folder: string, worktree: string): Place {
  const [directory, home, root] = [physical(folder), physical(homedir()), physical(worktree)]
  // Outside a repository OpenCode 1 gives "/", and a repository of dotfiles is the home folder.
  const project = within(root, home) === undefined ? root : directory
  return { directory, project, home, env: process.env }
}

export async function createGuard(dialect: Dialect, directory: string, worktree: string) {
  const place = findPlace(directory, worktree)
  const checkers = { posix: checkPosix, powershell: await powerShellChecker() }
  let lastBlock: string | undefined

  const newScope = (workdir: string): Scope => ({
    place,
    variables: new Map([
      ["PWD", [resolve(place.directory, workdir)]],
      [STRANDED, []],
      ["HOME", [place.home]],
    ]),
    exported: new Set(["PWD", STRANDED, "HOME"]),
    pushed: [],
    functions: new Map(),
    budget: { words: 0 },
    script(language, source, scope) {
      if (source.length > MAX_LENGTH) throw guardError("COMMAND_UNPARSEABLE", `This is over ${MAX_LENGTH} characters`)
      checkers[language](source, scope)
    },
  })

  /** Runs a check and remembers a denial. A check that breaks down denies too. */
  function judge(subject: string, check: () => void): void {
    try {
      check()
    } catch (cause) {
      const error =
        cause instanceof CodedError ? cause : guardError("COMMAND_UNPARSEABLE", `The check failed: ${cause}`)
      const excerpt = JSON.stringify(subject.slice(0, EXCERPT_LENGTH)) + (subject.length > EXCERPT_LENGTH ? "…" : "")
      lastBlock = `shell-guard last blocked ${excerpt}. Nothing of it ran.\n${error.message}`
      throw error
    }
  }

  return {
    /** Throws if the tool call is denied. */
    checkTool(tool: string, input: unknown): void {
      const { command, workdir, path, filePath, include, patchText } = (input ?? {}) as Input
      const home = (text: string) => text.replace(/^~(?=[\\/]|$)/, () => place.home)
      if (SHELL_TOOLS.includes(tool) && typeof command === "string") {
        const scope = newScope(home(workdir ?? "."))
        judge(command, () => scope.script(dialect, command, scope))
      } else if (READING_TOOLS.includes(tool)) {
        const named = [
          path,
          filePath,
          include && `${path ?? "."}/${include}`,
          ...(patchText?.match(PATCHED_FILE) ?? []),
        ]
        const files = named.filter((file) => typeof file === "string").map((file) => home(file.trim()))
        judge(`${tool} ${files.join(" ")}`, () => checkRead(files, newScope(".")))
      }
    },

    /** Throws unless `executable` speaks the dialect in which commands are being read. */
    checkShell(executable: string, command: string): void {
      judge(command, () => {
        const name = programName(executable)
        if (SHELLS[dialect].includes(name)) return
        const supported = Object.values(SHELLS).flat()
        throw supported.includes(name)
          ? guardError("SHELL_MISMATCH", `OpenCode's shell is ${name}, and the guard reads commands as ${dialect}`)
          : guardError("SHELL_UNSUPPORTED", `OpenCode's shell is ${name}, and the guard reads ${supported.join(", ")}`)
      })
    },

    explain: () => lastBlock ?? "shell-guard has blocked nothing in this project since it loaded.",
  }
}
