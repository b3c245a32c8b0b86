// What is known about a shell before it runs. A value is the list of the texts that it may turn out to be.
import { existsSync } from "node:fs"
import { isAbsolute } from "node:path"
import { entry } from "./arguments.ts"
import { MAX_LENGTH } from "./constants.ts"
import { guardError } from "./errors.ts"

export type Value = readonly string[]

/** Stands, within a text, for a part that only running the command would tell. */
export const UNKNOWN = "\uE000"
export const ANYTHING: Value = [UNKNOWN]
/** Follows UNKNOWN in a text that comes out of a secret file or a secret variable. */
export const SECRET = "\uE003"
/** Follows UNKNOWN in a word that stands for each item of a list, as `$(git ls-files)` does. */
export const MANY = "\uE005"
/** Follows UNKNOWN in a text that comes from the network. */
export const DOWNLOADED = "\uE006"
export const NO_INPUT: Value = []
const MAX_ALTERNATIVES = 256
/** GITHUB_TOKEN, PGPASSWORD, SECRET_KEY_BASE, but not TOKEN_FILE or SSH_AUTH_SOCK. */
const SECRET_VARIABLE = /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|_KEY|_PASS|_PAT|_KEY_BASE)$/i
const ADDRESS_WITH_PASSWORD = /:\/\/[^\s/:@]*:[^\s/@]+@/ // postgres://me:hunter2@example.com

export type Dialect = "posix" | "powershell"

export interface Place {
  /** The folder that the agent has open, and the Git work tree around it, if there is one. */
  directory: string
  project: string
  home: string
  env: Record<string, string | undefined>
}

export interface Scope {
  place: Place
  /** What the command has set so far. The working directory is `PWD`. */
  variables: Map<string, Value>
  exported: Set<string>
  /** The folders that `popd` goes back to. */
  pushed: readonly Value[]
  functions: Map<string, (args: string[], scope: Scope) => void>
  budget: { words: number; passes: number }
  /** The time, by `performance.now()`, after which no more folders are listed and the call is denied. */
  deadline: number
  /** The files whose existence the script has tested so far. */
  tested: Set<string>
  /** What the script has written into files so far, by their paths. */
  written: Map<string, Value>
  /** The script files that are being checked, one inside the other. */
  openScripts: readonly string[]
  /** Set where output goes into variables and not to the model. It collects the secret files that are read. */
  captured?: string[]
  /** Set where output goes to another command and not to the model. It collects the secret texts that are printed. */
  passedOn?: string[]
  /** Whether xargs or the like fills in words here that cannot be seen beforehand. */
  isFedBlind?: boolean
  /** Whether this runs in a container or on another machine, where paths mean something else. */
  isElsewhere?: boolean
  /** The folders of this machine that such a container sees, each with its path in there. */
  mounts?: readonly { folder: string; inside: string }[]
  /** Checks a script that a command hands to a shell. */
  script(dialect: Dialect, source: string, scope: Scope): void
  /** Checks a command that another one runs, and returns what it may print. */
  run(words: string[], scope: Scope, input?: Value): Value
}

/** Checks a program's arguments and standard input. It returns a list only if it knows what the program prints. */
export type Program = (args: string[], scope: Scope, input: Value) => unknown

export const isUnknown = (text: string) => text.includes(UNKNOWN)

/** Marks the texts of which nothing is known as standing for many. */
export const asList = (texts: Value) =>
  texts.map((text) => (text.replace(DOWNLOADED, "") === UNKNOWN ? text + MANY : text))

export function setPositionals(args: string[], scope: Scope): void {
  for (let index = 0; index < 9; index++) scope.variables.set(String(index + 1), [args[index] ?? UNKNOWN])
  scope.variables.set("@", args)
  scope.variables.set("*", [args.join(" ")])
}

/** Whether a variable of the agent's own environment holds a secret. */
export function isSecretVariable(name: string, { env }: Place): boolean {
  const value = entry(env, name)
  if (!value) return false
  if (ADDRESS_WITH_PASSWORD.test(value)) return true
  // SSH_KEY may name the file that holds the key.
  return SECRET_VARIABLE.test(name) && !(isAbsolute(value) && existsSync(value))
}

export function lookUp({ variables, place }: Scope, name: string): Value {
  const assigned = variables.get(name)
  if (assigned) return assigned
  if (isSecretVariable(name, place)) return [UNKNOWN + SECRET]
  return [entry(place.env, name) ?? UNKNOWN]
}

export function either(...values: Value[]): Value {
  const texts = [...new Set(values.flat())]
  return texts.length > MAX_ALTERNATIVES ? ANYTHING : texts
}

/** Every way to join one text of each part. */
export function concatenate(parts: readonly Value[]): Value {
  let texts: Value = [""]
  for (const part of parts) {
    const endings = texts.length * part.length > MAX_ALTERNATIVES ? ANYTHING : part
    texts = texts.flatMap((text) => endings.map((ending) => text + ending))
    if (texts.some((text) => text.length > MAX_LENGTH)) throw guardError("COMMAND_UNPARSEABLE", "A word is too long")
  }
  return texts
}

export const subshell = (scope: Scope): Scope => ({ ...scope, variables: new Map(scope.variables) })

/** A new process, which sees only the environment. */
export function childProcess(scope: Scope): Scope {
  const inherited = ([name]: [string, Value]) => scope.exported.has(name) || name in scope.place.env
  return { ...scope, variables: new Map([...scope.variables].filter(inherited)), exported: new Set(scope.exported) }
}

/** Continues after one of `branches` has run, not knowing which. */
export function merge(scope: Scope, branches: readonly Scope[]): void {
  for (const name of new Set(branches.flatMap((branch) => [...branch.variables.keys()]))) {
    if (branches.every(({ variables }) => variables.get(name) === scope.variables.get(name))) continue
    scope.variables.set(name, either(...branches.map((branch) => lookUp(branch, name))))
  }
}

/** Checks code that may or may not run. */
export function perhaps(scope: Scope, check: (branch: Scope) => void): void {
  const branch = subshell(scope)
  check(branch)
  merge(scope, [scope, branch])
}
