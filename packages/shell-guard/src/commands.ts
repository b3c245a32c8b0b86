// Judges one command by its words, whichever dialect they came from.
import { dirname } from "node:path"
import { entry, readArguments } from "./arguments.ts"
import { MAX_WORDS, POSIX_SHELLS, POWERSHELL_SHELLS } from "./constants.ts"
import { checkRecursiveDelete } from "./deletes.ts"
import { guardError } from "./errors.ts"
import { readFind } from "./find.ts"
import { checkGit } from "./git.ts"
import { changeDirectory, FRESH, locate, popDirectory, programName, pushDirectory } from "./paths.ts"
import { ANYTHING, childProcess, lookUp, type Scope, subshell, UNKNOWN, type Value } from "./scope.ts"
import { checkRead, filesRead } from "./secrets.ts"

/** Checks a program's arguments and standard input. It returns a list only if it knows what the program prints. */
type Program = (args: string[], scope: Scope, input: Value) => unknown

/** Programs that run the rest of their arguments: their options that take a value, and their own operands. */
const WRAPPERS: Record<string, [valued: string, operands?: number]> = {
  builtin: [""],
  busybox: [""],
  caffeinate: ["-t -w"],
  doas: ["-u -C"],
  exec: ["-a"],
  flock: ["-w -E --timeout", 1],
  ionice: ["-c -n"],
  nice: ["-n --adjustment"],
  nohup: [""],
  npx: ["-p --package"],
  setsid: [""],
  stdbuf: ["-i -o -e"],
  time: ["-f -o --format --output"],
  timeout: ["-s -k --signal --kill-after", 1],
}
const FOREIGN_SHELLS = ["cmd", "csh", "fish", "nu", "tcsh"]
const FILTERS = ["grep", "head", "sort", "tail", "tee", "uniq"]

const leading = (args: string[], valued = "") => readArguments(args, valued, { stopAtOperand: true })

export function setPositionals(args: string[], scope: Scope): void {
  for (let index = 0; index < 9; index++) scope.variables.set(String(index + 1), [args[index] ?? UNKNOWN])
  scope.variables.set("@", args)
}

/** For env and sudo, which take `NAME=value` words, and may change the folder. */
function inEnvironment(valued: string, chdir: string): Program {
  return (args, scope, input) => {
    const { rest, values } = leading(args, `${valued} ${chdir}`)
    const child = childProcess(scope)
    for (const folder of values(chdir)) changeDirectory([folder], child)
    while (/^\w+=|^-$/.test(rest[0] ?? "")) {
      const [name = "", ...value] = rest.shift()?.split("=") ?? []
      child.variables.set(name, [value.join("=")])
      child.exported.add(name)
    }
    return checkCommand([...values("-S --split-string").flatMap((text) => text.split(" ")), ...rest], child, input)
  }
}

const posixShell: Program = (args, scope, input) => {
  const { rest, has } = leading(args, "-o -O --rcfile --init-file")
  if (has("-n")) return // Only checks the syntax.
  const child = childProcess(scope)
  setPositionals(has("-c") ? rest.slice(2) : rest, child)
  const readsInput = has("-s") || (rest[0] ?? "-") === "-"
  for (const source of has("-c") ? rest.slice(0, 1) : readsInput ? input : []) scope.script("posix", source, child)
}

const powerShell: Program = (args, scope, input) => {
  const is = (option: string, arg = "") => arg.length > 1 && option.startsWith(arg.toLowerCase())
  const at = args.findIndex((arg) => ["-command", "-encodedcommand", "-file"].some((option) => is(option, arg)))
  if (is("-file", args[at])) return
  // Windows PowerShell takes a command with no -Command before it.
  let text = (at < 0 ? args.filter((arg) => arg.includes(" ")) : args.slice(at + 1)).join(" ")
  if (is("-encodedcommand", args[at])) text = Buffer.from(args[at + 1] ?? "", "base64").toString("utf16le")
  for (const source of text && text !== "-" ? [text] : input) scope.script("powershell", source, childProcess(scope))
}

const find: Program = (args, scope) => {
  const { actions, printed } = readFind(args)
  for (const { command, found } of actions) checkCommand(fillIn(command, "{}", found), subshell(scope))
  return printed
}

const fillIn = (words: string[], mark: string, items: Value) =>
  words.flatMap((word) => (word.includes(mark) ? items.map((item) => word.replaceAll(mark, () => item)) : word))

const xargs: Program = (args, scope, input) => {
  const { rest, values, has } = leading(args, "-a -d -E -I -j -L -n -P -s --max-args --max-procs --delimiter")
  const mark = values("-I")[0] ?? (rest.some((word) => word.includes("{}")) ? "{}" : undefined)
  const items = input.flatMap((text) => text.trim().split(mark || has("-0 --null") ? "\n" : /\s+/))
  checkCommand(mark ? fillIn(rest, mark, items) : [...rest, ...items], subshell(scope))
}

const cd: Program = (args, scope) => {
  const [target = scope.place.home] = readArguments(args).operands
  changeDirectory(target === "-" ? lookUp(scope, "OLDPWD") : [target], scope)
}

const absolute: Program = (args, scope) => readArguments(args).operands.flatMap((path) => locate(path, scope))

const PROGRAMS: Record<string, Program> = {
  ...Object.fromEntries(POSIX_SHELLS.map((name) => [name, posixShell])),
  ...Object.fromEntries(POWERSHELL_SHELLS.map((name) => [name, powerShell])),
  ...Object.fromEntries(FILTERS.map((name): [string, Program] => [name, (_args, _scope, input) => input])),

  rm(args, scope) {
    const { operands, has } = readArguments(args)
    // With no terminal to ask on, -r deletes as much as -rf. So does a plain rm of all that find turns up.
    checkRecursiveDelete(has("-r -R --recursive") ? operands : operands.filter((path) => path.includes("**")), scope)
  },
  rimraf: (args, scope) => checkRecursiveDelete(readArguments(args).operands, scope),
  git(args, scope) {
    const { rest, values } = leading(args, "-C -c --git-dir --work-tree --namespace")
    const inner = subshell(scope)
    for (const folder of values("-C")) changeDirectory([folder], inner)
    checkGit(rest, inner)
    if (rest.includes("--show-toplevel") && lookUp(inner, "PWD").join() === scope.place.directory) {
      return [scope.place.project]
    }
    return ANYTHING
  },
  find,

  env: inEnvironment("-u --unset -S --split-string", "-C --chdir"),
  sudo: inEnvironment("-u -g -h -p -C --user --group", "-D --chdir"),
  command: (args, scope, input) => leading(args).has("-v -V") || checkCommand(leading(args).rest, scope, input),
  xargs,
  parallel(args, scope, input) {
    const end = args.indexOf(":::")
    xargs(end < 0 ? args : args.slice(0, end), scope, end < 0 ? input : args.slice(end + 1))
  },
  eval: (args, scope) => scope.script("posix", args.join(" "), scope),
  trap: (args, scope) => scope.script("posix", leading(args).rest[0] ?? "", subshell(scope)),
  watch: (args, scope) => scope.script("posix", leading(args, "-n --interval").rest.join(" "), childProcess(scope)),
  su(args, scope) {
    const [source = ""] = readArguments(args, "-c --command").values("-c --command")
    scope.script("posix", source, childProcess(scope))
  },

  cd,
  pushd(args, scope, input) {
    pushDirectory(scope)
    cd(args, scope, input)
  },
  popd: (_args, scope) => popDirectory(scope),
  read(args, scope, input) {
    const names = leading(args, "-d -n -p -t -u").rest
    for (const name of names) scope.variables.set(name, names.length === 1 ? input : ANYTHING)
  },
  unset(args, scope) {
    for (const name of args) scope.variables.set(name, [""])
  },

  cat: (args, _scope, input) => (args.length ? ANYTHING : input),
  dirname: (args) => args.map((path) => (path.includes(UNKNOWN) ? UNKNOWN : dirname(path))),
  echo: (args) => [args.filter((arg) => !/^-[neE]+$/.test(arg)).join(" ")],
  printf([format = "", ...args]) {
    if (!format.includes("%")) return [format.replaceAll("\\n", "\n")]
    return /^%s(\\[n0])?$/.test(format) ? args : ANYTHING
  },
  mktemp: () => [`${FRESH}/new`],
  pwd: (_args, scope) => lookUp(scope, "PWD"),
  realpath: absolute,
}

export function spend({ budget }: Scope, args: readonly unknown[]): void {
  budget.words += 1 + args.length
  if (budget.words > MAX_WORDS) throw guardError("COMMAND_UNPARSEABLE", `This comes to over ${MAX_WORDS} words`)
}

/** Throws if the command is denied. Returns what it may print. */
export function checkCommand([path = "", ...args]: string[], scope: Scope, input = ANYTHING): Value {
  spend(scope, args)
  scope.functions.get(path)?.(args, scope)
  const name = programName(path)
  if (FOREIGN_SHELLS.includes(name) && args.some((arg) => /^(-c|--command|\/+[ck])$/i.test(arg))) {
    throw guardError("COMMAND_UNPARSEABLE", `This hands a script to ${name}, whose language the guard cannot read`)
  }
  checkRead(filesRead(name, args), scope)

  const wrapper = entry(WRAPPERS, name)
  if (wrapper) return checkCommand(leading(args, wrapper[0]).rest.slice(wrapper[1]), scope, input)
  const output = entry(PROGRAMS, name)?.(args, scope, input)
  return Array.isArray(output) ? output : ANYTHING
}
