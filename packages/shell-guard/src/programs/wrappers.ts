// Programs that run the rest of their arguments, and pass input and output through.
import { readLeading, wordList } from "../arguments.ts"
import { changeDirectory } from "../paths.ts"
import { childProcess, type Program } from "../scope.ts"
import { checkPrintedVariables } from "../secrets.ts"

/** `valued` lists the options that take a value. `ownOperands` come before the command. */
function wrapper(valued = "", ownOperands = 0): Program {
  return (args, scope, input) => scope.run(readLeading(args, valued).rest.slice(ownOperands), scope, input)
}

/** For env and sudo, which take `NAME=value` words, and may change the folder. */
function inEnvironment(valued: string, chdir: string, { listsVariables = false } = {}): Program {
  return (args, scope, input) => {
    const { rest, values } = readLeading(args, `${valued} ${chdir}`)
    const child = childProcess(scope)
    for (const folder of values(chdir)) changeDirectory([folder], child)

    // The text after -S starts the command, so the options that follow it are the command's own.
    const [splitText] = values("-S --split-string")
    const splitAt = args.findIndex((arg) => splitText && arg.endsWith(splitText))
    const command = splitText ? [...wordList(splitText), ...args.slice(splitAt + 1)] : rest
    while (command[0]?.includes("=") || command[0] === "-") {
      const [name = "", ...value] = command.shift()?.split("=") ?? []
      child.variables.set(name, [value.join("=")])
      child.exported.add(name)
    }
    if (command.length === 0 && listsVariables) checkPrintedVariables(child)
    return scope.run(command, child, input)
  }
}

export const WRAPPERS: Record<string, Program> = {
  builtin: wrapper(),
  exec: wrapper("-a"),
  nice: wrapper("-n --adjustment"),
  nohup: wrapper(),
  time: wrapper("-f -o --format --output"),
  timeout: wrapper("-s -k --signal --kill-after", 1),
  env: inEnvironment("-u -P --unset -S --split-string", "-C --chdir", { listsVariables: true }),
  sudo: inEnvironment("-u -g -h -p -C -r -t -T -U --user --group", "-D --chdir"),
  command(args, scope, input) {
    const { rest, has } = readLeading(args)
    return scope.run(has("-v -V") ? ["which", ...rest] : rest, scope, input)
  },
}
