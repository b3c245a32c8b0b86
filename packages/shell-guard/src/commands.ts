// Judges one command by its words, whichever dialect they came from.
import { entry } from "./arguments.ts"
import { MAX_WORDS } from "./constants.ts"
import { guardError } from "./errors.ts"
import { programName } from "./paths.ts"
import { BUILTINS } from "./programs/builtins.ts"
import { checkPrintedCredential, printsCredential } from "./programs/credentials.ts"
import { FEEDERS } from "./programs/feeders.ts"
import { FILE_PROGRAMS } from "./programs/files.ts"
import { git } from "./programs/git.ts"
import { INTERPRETERS } from "./programs/interpreters.ts"
import { READERS } from "./programs/readers.ts"
import { checkScriptFile, SHELLS } from "./programs/shells.ts"
import { checkUnknownProgram } from "./programs/unknown.ts"
import { WRAPPERS } from "./programs/wrappers.ts"
import { ANYTHING, childProcess, NO_INPUT, type Program, type Scope, UNKNOWN, type Value } from "./scope.ts"

const PROGRAMS: Record<string, Program> = {
  ...BUILTINS,
  ...FEEDERS,
  ...FILE_PROGRAMS,
  ...INTERPRETERS,
  ...READERS,
  ...SHELLS,
  ...WRAPPERS,
  git,
}

/** Finds a program under any of its spellings: `/bin/rm`, `rimraf@5`, `python3.12`, `mkfs.ext4`, Homebrew's `grm`. */
function findProgram(word: string): Program | undefined {
  const name = programName(word).replace(/@.*/, "")
  const family = name.replace(/^(python|pypy|perl|ruby|php)[\d.]+$|^(mkfs)\.\w+$|^g(rm|find|xargs|dd|shred)$/, "$1$2$3")
  return entry(PROGRAMS, family)
}

export function spend({ budget }: Scope, args: readonly unknown[]): void {
  budget.words += 1 + args.length
  if (budget.words > MAX_WORDS) throw guardError("COMMAND_UNPARSEABLE", `This comes to over ${MAX_WORDS} words`)
}

/** Throws if the command is denied. Returns what it may print. */
export function checkCommand([path = "", ...args]: string[], scope: Scope, input = NO_INPUT): Value {
  spend(scope, args)
  scope.functions.get(path)?.(args, scope)
  if (scope.isFedBlind && path.includes(UNKNOWN)) {
    throw guardError("COMMAND_UNRESOLVED", "This runs commands from input that the guard cannot see")
  }
  if (path.includes("/")) checkScriptFile(path, args, childProcess(scope), { needsShebang: true })

  if (printsCredential(path, args)) return checkPrintedCredential(path, scope)

  // As an argument, "." is a folder and no command.
  const program = findProgram(path === "." ? "source" : path)
  if (!program) {
    checkUnknownProgram(path, args, scope, input, (word) => findProgram(word) !== undefined)
    return ANYTHING
  }
  const output = program(args, scope, input)
  return Array.isArray(output) ? output : ANYTHING
}
