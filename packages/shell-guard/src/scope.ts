// What is known about a shell before it runs. A value is the list of the texts that it may turn out to be.
import { entry } from "./arguments.ts"
import { MAX_LENGTH } from "./constants.ts"
import { guardError } from "./errors.ts"

export type Value = readonly string[]

/** Stands, within a text, for a part that only running the command would tell. */
export const UNKNOWN = "\uE000"
export const ANYTHING: Value = [UNKNOWN]
const MAX_ALTERNATIVES = 256

export type Dialect = "posix" | "powershell"

export interface Place {
  /** The folder that OpenCode has open, and the Git work tree around it, if there is one. */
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
  budget: { words: number }
  /** Checks a script that a command hands to a shell. */
  script(dialect: Dialect, source: string, scope: Scope): void
}

export function lookUp({ variables, place }: Scope, name: string): Value {
  return variables.get(name) ?? [entry(place.env, name) ?? UNKNOWN]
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
