// Judges PowerShell's own commands. Any other is a program, and is judged as in a POSIX shell.
import { minimatch } from "minimatch"
import { entry, forEachName } from "./arguments.ts"
import { type CmdletArguments, readCmdletArguments, toPath, toPaths } from "./cmdlet-arguments.ts"
import { checkCommand, spend } from "./commands.ts"
import { checkDelete, checkOverwrite, checkRecursiveDelete } from "./deletes.ts"
import { changeDirectory, FRESH, isPattern, locate, popDirectory, programName, pushDirectory } from "./paths.ts"
import { noteTested } from "./programs/builtins.ts"
import { CREDENTIAL, printsCredential } from "./programs/credentials.ts"
import { checkCopy } from "./programs/files.ts"
import { SOME } from "./programs/find-expression.ts"
import { ANYTHING, concatenate, lookUp, type Scope, type Value } from "./scope.ts"
import { checkPrintedText, checkRead, secretVariableLines } from "./secrets.ts"

interface Call extends CmdletArguments {
  /** What -Path names, or else the operands, or else what is piped in. */
  paths: Value | undefined
  input: Value | undefined
  scope: Scope
}

/** Checks a call. It returns a list only if it knows what the cmdlet puts out. */
type Cmdlet = (call: Call) => unknown

const PATH = ["path", "literalpath"]
/** Outside Windows, rm is the program, with flags of its own: -rf, --recursive. */
const RECURSIVE_FLAG = /^([fv]*r[fv]*|recursive)$/
/** A program's argument that is a path in PowerShell's spelling: ~/notes, ..\other, app\.env. */
const POWERSHELL_PATH = /^~|^\.*\\|^\S*\\\.\w/
/** The environment is a drive, with a file for each variable: env:, Env:/PATH. */
const ENVIRONMENT_PATH = /^env:\/?(.*)/i

/** For a cmdlet that shows these paths, which may be variables. */
function checkShownVariables(paths: Value, scope: Scope): void {
  for (const path of paths) {
    const match = ENVIRONMENT_PATH.exec(path)
    if (!match) continue
    const isShown = (line: string) => minimatch(line.split("=")[0] ?? "", match[1] || "*", { nocase: true })
    checkPrintedText(secretVariableLines(scope).filter(isShown), scope)
  }
}

const removeItem: Cmdlet = ({ named, switches, paths = [], scope }) => {
  if (named("whatif")) return
  const names = named("include", "filter") ?? []
  const targets = names.length > 0 ? concatenate([paths, ["/**/"], names]) : paths
  const isRecursive = named("recurse") || switches.some((name) => RECURSIVE_FLAG.test(name))
  if (isRecursive) checkRecursiveDelete(targets, scope)
  else checkDelete(targets, scope)
}

const getContent: Cmdlet = ({ paths = [], scope }) => {
  checkShownVariables(paths, scope)
  checkRead(paths, scope)
}

const getItem: Cmdlet = ({ paths, scope }) => {
  checkShownVariables(paths ?? [], scope)
  return paths?.flatMap((path) => locate(path, scope))
}

/** Puts out what it lists as patterns, such as `src/*.c`. */
const getChildItem: Cmdlet = ({ named, positional, input, scope }) => {
  const paths = toPaths(named(...PATH) ?? positional[0] ?? input ?? ["."], scope)
  checkShownVariables(paths, scope)
  const names = named("filter", "include") ?? positional[1]
  const separator = named("recurse") ? "/**/" : "/"
  return paths.flatMap((path) => {
    if (isPattern(path) && !names) return [path]
    return concatenate([[path + separator], names ?? ["*"]])
  })
}

const copyItem: Cmdlet = ({ named, positional, input, scope }) => {
  const operands = [...positional]
  const sources = named(...PATH) ?? input ?? operands.shift() ?? []
  const [destination = "."] = toPaths(named("destination") ?? operands[0] ?? [], scope)
  checkCopy(toPaths(sources, scope), destination, scope)
}

const setContent: Cmdlet = ({ named, positional, scope }) => {
  const files = named(...PATH, "filepath") ?? positional[0] ?? []
  if (!named("append")) checkOverwrite(toPaths(files, scope), scope)
}

const selectString: Cmdlet = ({ named, positional, input, scope }) => {
  // The first operand is the pattern, unless -Pattern gives one.
  const operand = named("pattern") ? positional[0] : positional[1]
  checkRead(toPaths(named(...PATH) ?? operand ?? input ?? [], scope), scope)
}

const pushLocation: Cmdlet = ({ paths = ["."], scope }) => {
  pushDirectory(scope)
  changeDirectory(paths, scope)
}

const joinPath: Cmdlet = ({ named, positional }) => {
  const parts = [named("path"), ...positional, named("childpath")].filter((part) => part !== undefined)
  const withSlashesBetween = parts.flatMap((part) => [["/"], part]).slice(1)
  return concatenate(withSlashesBetween)
}

/** Of a folder's every file, as in `src/*`, a filter leaves only some. */
const whereObject: Cmdlet = ({ input }) => input?.map((path) => path.replace(/\/\*$/, `/${SOME}`))

const invokeExpression: Cmdlet = ({ named, positional, input, scope }) => {
  for (const source of named("command") ?? positional[0] ?? input ?? []) scope.script("powershell", source, scope)
}

const startProcess: Cmdlet = ({ named, positional, scope }) => {
  const operands = [...positional]
  const program = named("filepath") ?? operands.shift() ?? []
  const args = named("argumentlist") ?? operands[0] ?? []
  checkCommand([...program, ...args.flatMap((text) => text.split(" "))], scope)
}

const CMDLETS: Record<string, Cmdlet> = {
  ...forEachName("remove-item ri rm rmdir rd del erase", removeItem),
  ...forEachName("get-content gc cat type import-csv format-hex", getContent),
  ...forEachName("get-item gi resolve-path rvpa convert-path", getItem),
  ...forEachName("get-childitem gci ls dir", getChildItem),
  ...forEachName("copy-item copy cp cpi", copyItem),
  ...forEachName("set-content clear-content clc out-file", setContent),
  ...forEachName("add-content ac", () => ANYTHING),
  ...forEachName("select-string sls", selectString),
  "test-path": ({ paths = [], scope }) => noteTested(paths, scope),
  "join-path": joinPath,
  "new-temporaryfile": () => [`${FRESH}/new`],

  ...forEachName<Cmdlet>("set-location sl cd chdir", ({ paths, scope }) => {
    changeDirectory(paths ?? [scope.place.home], scope)
  }),
  ...forEachName("push-location pushd", pushLocation),
  ...forEachName<Cmdlet>("pop-location popd", ({ scope }) => popDirectory(scope)),
  ...forEachName<Cmdlet>("get-location gl pwd", ({ scope }) => lookUp(scope, "PWD")),

  "write-host": ({ positional, scope }) => checkPrintedText(positional.flat(), scope),
  ...forEachName<Cmdlet>("write-output write echo", ({ positional }) => positional.flat()),
  ...forEachName<Cmdlet>("sort-object sort select-object select", ({ input }) => input),
  ...forEachName("where-object where ?", whereObject),
  ...forEachName("invoke-expression iex", invokeExpression),
  ...forEachName("start-process saps start", startProcess),
}

/** Throws if the command is denied. Returns what it may put out. Each argument is a list, as `a, b` is. */
export function checkCmdlet(name: string, args: Value[], scope: Scope, input: Value | undefined): Value {
  const cmdlet = entry(CMDLETS, programName(name))
  if (!cmdlet) {
    const words = args.flat().map((word) => (POWERSHELL_PATH.test(word) ? toPath(word, scope) : word))
    if (printsCredential(name, words)) return CREDENTIAL // It is denied where a pipeline ends in printing it.
    return checkCommand([name, ...words], scope, input)
  }
  spend(scope, args.flat())
  const given = readCmdletArguments(args)
  const operands = given.positional.length > 0 ? given.positional.flat() : undefined
  const texts = given.named(...PATH) ?? operands ?? input
  const output = cmdlet({ ...given, paths: texts && toPaths(texts, scope), input, scope })
  return Array.isArray(output) ? output : ANYTHING
}
