// Reads a cmdlet's arguments, such as `-Path a, b -Recurse`, as PowerShell binds them.
import { wordList } from "./arguments.ts"
import { expandHome, withSlashes } from "./paths.ts"
import type { Scope, Value } from "./scope.ts"

export interface CmdletArguments {
  /** The arguments with no parameter's name before them. Each is a list, as `a, b` is. */
  positional: Value[]
  /** The parameters that have no value, in lower case and as short as they were written. */
  switches: string[]
  /** The value of the first of these parameters that is given. A switch that is on gives an empty list. */
  named(...names: string[]): Value | undefined
}

const PARAMETER = /^--?([a-z]+)(?::(.*))?$/is // -Path, -Recurse:False
const VALUED = wordList(`path literalpath filepath childpath destination value newname filter include exclude pattern
  argumentlist encoding erroraction ea warningaction totalcount tail first depth context command`)

/** Whether a parameter, whose name may be cut short, takes the next argument as its value. */
function takesValue(name: string): boolean {
  if (name === "f" || name === "file") return false // -Force and the switch -File, not -Filter or -FilePath.
  return VALUED.some((fullName) => fullName.startsWith(name))
}

export function readCmdletArguments(args: Value[]): CmdletArguments {
  const positional: Value[] = []
  const parameters: { name: string; value: Value }[] = []
  const remaining = [...args]
  for (let arg = remaining.shift(); arg; arg = remaining.shift()) {
    const [, spelling = "", attached] = PARAMETER.exec(arg[0] ?? "") ?? []
    const name = spelling.toLowerCase()
    if (!name) positional.push(arg)
    else if (attached !== undefined) parameters.push({ name, value: [attached, ...arg.slice(1)] })
    else if (takesValue(name)) parameters.push({ name, value: remaining.shift() ?? [] })
    else parameters.push({ name, value: [] })
  }

  const active = parameters.filter(({ value }) => value[0] !== "False") // -Recurse:$false
  return {
    positional,
    switches: active.filter(({ value }) => value.length === 0).map(({ name }) => name),
    named: (...fullNames) => active.find(({ name }) => fullNames.some((full) => full.startsWith(name)))?.value,
  }
}

/** PowerShell takes either slash and expands `~` itself. A drive is absolute on every platform. */
export function toPath(text: string, { place }: Scope): string {
  const path = expandHome(withSlashes(text), place.home)
  const startsWithDrive = /^[a-z]:\//i.test(path) // C:/Users
  return startsWithDrive && process.platform !== "win32" ? `/${path}` : path
}

export const toPaths = (texts: Value, scope: Scope) => texts.map((text) => toPath(text, scope))
