// The guard of one project, the same in every host.
import { homedir } from "node:os"
import { CodedError } from "@plugfam/kit/errors"
import { checkCommand } from "./commands.ts"
import { MAX_LENGTH, MAX_SECONDS, POSIX_SHELLS, POWERSHELL_SHELLS } from "./constants.ts"
import { guardError } from "./errors.ts"
import { physical, programName, STRANDED, within } from "./paths.ts"
import { checkPosix } from "./posix.ts"
import { powerShellChecker } from "./powershell.ts"
import type { Dialect, Place, Scope } from "./scope.ts"
import { readToolCall } from "./tools.ts"

const SHELLS = { posix: POSIX_SHELLS, powershell: POWERSHELL_SHELLS }
const EXCERPT_LENGTH = 500

export interface Denial {
  tool: string
  /** The command, or the tool with its files. */
  subject: string
  error: CodedError
  place: Place
}

function findPlace(folder: string, worktree: string): Place {
  const directory = physical(folder)
  const home = physical(homedir())
  const root = physical(worktree)
  // Outside a repository OpenCode 1 gives "/", and a repository of dotfiles is the home folder.
  const project = within(root, home) === undefined ? root : directory
  return { directory, project, home, env: process.env }
}

export async function createGuard(
  dialect: Dialect,
  directory: string,
  worktree: string,
  onDenial: (denial: Denial) => void = () => {},
) {
  const place = findPlace(directory, worktree)
  const checkers = { posix: checkPosix, powershell: await powerShellChecker() }
  let lastBlock: string | undefined

  const newScope = (workingFolder: string): Scope => ({
    place,
    variables: new Map([
      ["PWD", [workingFolder]],
      [STRANDED, []],
      ["HOME", [place.home]],
    ]),
    exported: new Set(["PWD", STRANDED, "HOME"]),
    pushed: [],
    functions: new Map(),
    budget: { words: 0, passes: 0 },
    deadline: performance.now() + MAX_SECONDS * 1000,
    tested: new Set(),
    written: new Map(),
    openScripts: [],
    run: checkCommand,
    script(language, source, scope) {
      if (source.length > MAX_LENGTH) throw guardError("COMMAND_UNPARSEABLE", `This is over ${MAX_LENGTH} characters`)
      checkers[language](source, scope)
    },
  })

  /** Runs a check and remembers a denial. A check that breaks down denies too. */
  function judge(tool: string, subject: string, check: () => void): void {
    try {
      check()
    } catch (cause) {
      const error =
        cause instanceof CodedError ? cause : guardError("COMMAND_UNPARSEABLE", `The check failed: ${cause}`)
      const excerpt = JSON.stringify(subject.slice(0, EXCERPT_LENGTH)) + (subject.length > EXCERPT_LENGTH ? "…" : "")
      lastBlock = `shell-guard last blocked ${excerpt}. Nothing of it ran.\n${error.message}`
      onDenial({ tool, subject, error, place })
      throw error
    }
  }

  return {
    /** Throws if the tool call is denied. */
    checkTool(tool: string, input: unknown, workingFolder = place.directory): void {
      const call = readToolCall(tool, input, dialect, place.home)
      if (call) judge(tool, call.subject, () => call.check(newScope(workingFolder)))
    },

    /** Throws unless `executable` speaks the dialect in which commands are being read. */
    checkShell(executable: string, command: string): void {
      judge("shell", command, () => {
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
