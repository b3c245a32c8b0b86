// Judges the calls in inline code that run commands, or that delete, move, write, read or print something.
import { quote } from "../arguments.ts"
import { checkDelete, checkOverwrite, checkRecursiveDelete } from "../deletes.ts"
import { guardError, ifItParses } from "../errors.ts"
import { changeDirectory } from "../paths.ts"
import { childProcess, lookUp, type Scope, subshell, UNKNOWN } from "../scope.ts"
import { checkPrint, checkPrintedText, checkPrintedVariables, loadSecrets, secretsAmong } from "../secrets.ts"
import { type Call, Outline } from "./outline.ts"

type Check = (call: Call, code: Outline, scope: Scope) => void

const KEYWORD_ARGUMENT = /^(\w+\s*=|\{)/ // shell=True, { stdio }
/** os.environ, os.environ.get("KEY"), process.env.KEY. The group is what follows. */
const ENVIRONMENT = /^(?:dict\()?(?:os\.(?:environ|getenv)|process\.env|\$?ENV)\b(?:\.get\b)?([\w.()[\]{}\uE004]*)$/

/** The paths that a call works on: those of its first argument, or of its object, as in `Path("a").unlink()`. */
function pathsOf({ name, receiver, args: [first = ""] }: Call, code: Outline, scope: Scope) {
  const isPathMethod = !first || KEYWORD_ARGUMENT.test(first) || /_(text|bytes)$/.test(name) // write_text("a")
  return code.paths(isPathMethod ? receiver : first, scope)
}

/** A command is one string for a shell, or a list of words. */
const checkRun: Check = ({ name, args }, code, scope) => {
  const positional = args.filter((arg) => !KEYWORD_ARGUMENT.test(arg))
  const [first = "", ...others] = positional.flatMap((arg) => code.stringsIn(arg))
  if (name === "system" && args[0] && !first) {
    throw guardError("COMMAND_UNRESOLVED", "This runs a command that is not known beforehand")
  }
  if (first.endsWith(" ") && others.length === 0) others.push(UNKNOWN) // "rm -r " + folder
  const script = [first, ...others.map(quote)].join(" ")
  ifItParses(() => scope.script("posix", script, childProcess(scope)))
}

const checkEval: Check = ({ args: [first = ""] }, code, scope) => {
  for (const source of code.stringsIn(first)) checkCode(source, scope)
}

const checkRemove: Check = (call, code, scope) => {
  const paths = pathsOf(call, code, scope)
  const saysRecursive = (arg: string) => arg.includes("recursive") || code.stringsIn(arg).includes("recursive")
  const isRecursive = call.args.slice(1).some((arg) => saysRecursive(arg) && /true|!0/.test(arg))
  if (isRecursive) checkRecursiveDelete(paths, scope)
  else checkDelete(paths, scope)
}

const checkOpen: Check = ({ receiver, args }, code, scope) => {
  // Perl puts a handle and a mode first: open(my $file, "<", ".env"), open(FILE, "<.env").
  const texts = args.flatMap((arg) => code.paths(arg, scope))
  // The receiver of open(".env", "w").read() is a call, which is judged by itself.
  if (!/\bopen\(/.test(receiver)) texts.push(...code.paths(receiver, scope))
  const mode = texts.find((text) => /^([wa][bt+]*$|>)/.test(text)) ?? "r"
  const files = texts.map((text) => text.replace(/^[<>]+\s*/, ""))
  if (mode === "r") checkPrint(files, scope)
  else if (!/^(a|>>)/.test(mode)) checkOverwrite(files, scope)
}

/** Judges a call with a source and a destination as the shell command that does the same. */
function asCommand(program: string): Check {
  return ({ args: [source = "", destination = ""] }, code, scope) => {
    if (!destination) return
    scope.run([program, "--", ...code.paths(source, scope), ...code.paths(destination, scope)], scope)
  }
}

const checkPrintedEnvironment: Check = ({ args }, code, scope) => {
  for (const arg of args) {
    const lookup = ENVIRONMENT.exec(arg)?.[1]
    if (lookup === undefined) continue
    const name = code.stringsIn(lookup)[0] ?? /^[.{](\w+)\}?$/.exec(lookup)?.[1] // .KEY, {KEY}
    if (name) checkPrintedText(lookUp(scope, name), scope)
    else if (/^\)?$/.test(lookup)) checkPrintedVariables(scope)
  }
}

const loadDotenv: Check = ({ args: [first = ""] }, code, scope) => {
  loadSecrets(secretsAmong([code.stringsIn(first)[0] ?? ".env"], scope), scope)
}

/** Each check whose pattern fits is made. A name that lists and texts have too, such as `remove`, needs its module. */
const CHECKS: [name: RegExp, check: Check][] = [
  [/^(eval|exec)$/, checkEval],
  [/^(system|exec(Sync|File|FileSync|[lv]p?)?|spawn(Sync)?|[pP]open|shell_exec|passthru|getoutput)$/, checkRun],
  [
    /^(run|call|check_call|check_output)$/, // These run a command in Python's subprocess, and anything at all elsewhere.
    (call, code, scope) => code.text.includes("subprocess") && checkRun(call, code, scope),
  ],
  [
    /^(rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry\w*|rimraf(Sync)?|removeSync|emptyDirSync)$/,
    (call, code, scope) => checkRecursiveDelete(pathsOf(call, code, scope), scope),
  ],
  [
    /^(unlink(Sync)?|rm(_f|Sync)?|rmdir(Sync)?|(os|fs\w*|File\w*|Deno|)\.(remove(dirs)?|delete|truncate))$/,
    checkRemove,
  ],
  [
    /^(write(_text|_bytes)|write(Text)?File(Sync)?|file_put_contents|(File|IO|Bun)\.write)$/,
    (call, code, scope) => checkOverwrite(pathsOf(call, code, scope), scope),
  ],
  [/^(open(Sync)?|file(_get_contents)?|read(?!dir|link)\w*|createReadStream|foreach|dotenv_values)$/, checkOpen],
  [/^(cp(Sync|_r)?|copy(2|tree|file|File(Sync)?)?)$/, asCommand("cp")],
  [/^(mv|move|rename(Sync)?|os\.replace)$/, asCommand("mv")],
  [/^chdir$/, (call, code, scope) => changeDirectory(pathsOf(call, code, scope), scope)],
  [/^(load_dotenv|loadEnvFile)$/, loadDotenv],
  [
    /\.config$/,
    (call, code, scope) => code.stringsIn(call.receiver).includes("dotenv") && loadDotenv(call, code, scope),
  ],
  [/^(p?print|log|puts)$/, checkPrintedEnvironment],
]

export function checkCode(source: string, outer: Scope, { args = [] as string[], runsBackticks = false } = {}): void {
  if (outer.isFedBlind && source.includes(UNKNOWN)) {
    throw guardError("COMMAND_UNRESOLVED", "This builds code from input that the guard cannot see")
  }
  const scope = subshell(outer)
  const code = new Outline(source, args, runsBackticks)
  for (const call of code.calls()) {
    const fullName = `${call.receiver}.${call.name}`
    for (const [pattern, check] of CHECKS) {
      if (pattern.test(call.name) || pattern.test(fullName)) check(call, code, scope)
    }
  }
  for (const embedded of code.embedded) checkCode(embedded, scope)
}
