// Reads Python, JavaScript, Ruby, Perl, PHP or awk code far enough to list its calls and the paths in them.
// One scanner serves them all, since it needs only what they share: quoted strings, calls, assignments and loops.
import { expandHome } from "../paths.ts"
import { lookUp, type Scope, UNKNOWN, type Value } from "../scope.ts"

/** '''a''', "a", 'a' or `a`, with any prefix such as f or r. */
const STRING = /(?:\b[rbf]{1,2})?('''|"""|["'`])((?:\\.|(?!\1)[^\\])*)\1/gs
/** Stands in the code for a string, by its number. */
const STRING_MARK = /\uE004(\d+)/g
const LIST_OF_STRINGS = /^\s*[[(](\s*\uE004\d+\s*,?)+\s*[\])]\s*$/ // ["build", "dist"]
const INTERPOLATION = /[$#]\{[^}]*\}/g // ${name}, #{name}
const FORMAT_FIELD = /\{[^}]*\}/g // f"{name}"
const ESCAPE = /\\(x[\da-f]{2}|u[\da-f]{4}|.)/gis // \n, \x2e
const QUOTED_COMMAND = /(?:%x|\bqx)[({]([^)}]{0,1000})[)}]/g // %x(ls), qx{ls}
const ARGUMENT = /\b(?:sys|process)\.argv\[(\d)\]/g // sys.argv[1]

/** A name that is called, with or without brackets: `rmtree(` or `system "`. */
const CALL = /\b([A-Za-z_]\w*)(?:\s*\(|[ \t]+(?=\uE004|\$|my |glob\b|Dir\.|ENV\b))/g
const ALIAS = /\b(\w+)(?: as |: )(\w+)(?=\s*(?:[,;)}\n]|$))/g // import rmtree as wipe, const { rmSync: wipe }
const ASSIGNMENT = /\b(\w+) *=(?![=>~])([^;\n]{1,200})/g // target = "build"
const LOOP = /\bfor\s*\(?(?:const |let |var )?([\w, ]{1,60}?) (?:in|of) /g // for name in, for (const name of
const CALLBACK = /\.(?:forEach|map|each)\s*(?:\(+|(?:\{|do)\s*\|)(\w+)/g // .forEach(name =>, .each { |name|
const VARIABLE = /(?<![.\w])[A-Za-z_]\w*(?![\w(])/g // target, but not join( or the path of os.path

const HOME = /\b(homedir|Path\.home|Dir\.home)\b|\bHOME\b/ // os.homedir(), process.env.HOME
const WORKING_FOLDER = /\b(getcwd|cwd|Dir\.pwd)\b/ // os.getcwd()
const DECODES = /b64decode|decode64|atob/ // base64.b64decode(name)
const TEMPORARY = /\b(mkdtemp(Sync)?|mktmpdir)\b/
const LISTS_FOLDER = /\b(listdir|scandir|iterdir|walk|readdir(Sync)?|children)\b/ // os.listdir("src")
/** A test that may pass only some of a folder's names: name.endswith(".o"), name == "a", if name in old. */
const TESTS_NAMES = /(ends?|starts?)_?with|match|\.test\(|includes|suffix|(?<!__ ?)==|=~|\bif [^:\n]{1,80} in /i
const LONGEST_EXPRESSION = 1000

export interface Call {
  name: string
  /** What stands before the dot: the `os` of `os.remove(path)`. Empty if there is no dot. */
  receiver: string
  args: string[]
}

function fromBase64(text: string): string {
  const isEncoded = /^[\w+/-]+=*$/.test(text) // bm90ZXM=
  return isEncoded ? Buffer.from(text, "base64").toString() : text
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_escape, code: string) => {
    if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16))
    return code === "n" ? "\n" : code
  })
}

/** The arguments of the call whose bracket ends before `start`. Without brackets, they end with the statement. */
function argumentsAt(code: string, start: number): string[] {
  const args = [""]
  let depth = 0
  for (const character of code.slice(start, start + LONGEST_EXPRESSION)) {
    if ("([{".includes(character)) depth++
    if (")]}".includes(character)) depth--
    const endsStatement = character === ";" || (character === "\n" && code[start - 1] !== "(")
    if (depth < 0 || (depth === 0 && endsStatement)) break
    if (depth === 0 && character === ",") args.push("")
    else args[args.length - 1] += character
  }
  return args.map((arg) => arg.trim())
}

/** The expression that ends at `end`, such as the `Path("a")` of `print(Path("a").name)`. */
function expressionBefore(code: string, end: number): string {
  let depth = 0
  let start = end
  for (; start > Math.max(end - LONGEST_EXPRESSION, 0); start--) {
    const character = code[start - 1] ?? ""
    if (")]".includes(character)) depth++
    else if ("([".includes(character) && depth > 0) depth--
    else if (depth === 0 && !/[\w.$\uE004]/.test(character)) break
  }
  return code.slice(start, end)
}

export class Outline {
  /** The code inside strings, as in f"{name}". */
  readonly embedded: string[] = []
  /** The code with a mark in place of each string. */
  readonly text: string
  private readonly testsNames: boolean
  private readonly strings: string[] = []
  /** For each variable, the expression that it first gets its value from. */
  private readonly bindings = new Map<string, string>()

  /** `args` are the words that follow the code on the command line. */
  constructor(source: string, args: string[], runsBackticks: boolean) {
    let code = source.replace(/^\s*(#|\/\/).*/gm, "") // A line that is a comment.
    if (runsBackticks) code = code.replace(QUOTED_COMMAND, "`$1`")
    code = code.replace(STRING, (whole, delimiter: string, text: string, offset: number) => {
      const fields = /^r?f/.test(whole) ? FORMAT_FIELD : INTERPOLATION
      const interpolates = fields === FORMAT_FIELD || delimiter === "`" || runsBackticks
      if (interpolates) this.embedded.push(...(text.match(fields) ?? []))
      const mark = this.markFor(unescaped(text.replace(fields, UNKNOWN)))
      const isCommand = delimiter === "`" && (runsBackticks || code[offset - 1] === "$") // Bun.$`ls`
      return isCommand ? `system(${mark})` : mark
    })
    this.text = code.replace(ARGUMENT, (_argument, position) => this.markFor(args[position - 1] ?? UNKNOWN))
    this.testsNames = TESTS_NAMES.test(this.text)
    this.findBindings()
  }

  private markFor(text: string): string {
    this.strings.push(text)
    return `\uE004${this.strings.length - 1}`
  }

  private findBindings(): void {
    const bind = (name: string, expression: string) => {
      if (!this.bindings.has(name)) this.bindings.set(name, expression)
    }
    for (const [, name = "", value = ""] of this.text.matchAll(ASSIGNMENT)) bind(name, value)
    for (const loop of this.text.matchAll(LOOP)) {
      const [head, names = ""] = loop
      const [rest = ""] = argumentsAt(this.text, loop.index + head.length)
      const [items = ""] = rest.split(/:| if /) // The loop's body or its condition may follow on the line.
      for (const name of names.split(",")) bind(name.trim(), items)
    }
    for (const callback of this.text.matchAll(CALLBACK)) {
      bind(callback[1] ?? "", expressionBefore(this.text, callback.index))
    }
  }

  /** The calls in the order in which they are written, each under the name that its library gives it. */
  *calls(): Generator<Call> {
    const aliases = new Map([...this.text.matchAll(ALIAS)].map(([, name, alias]) => [alias, name]))
    for (const { 0: opening, 1: name = "", index } of this.text.matchAll(CALL)) {
      const before = this.text.slice(Math.max(index - 10, 0), index)
      if (/\b(def|function|sub) $/.test(before)) continue // A definition is no call.
      const receiver = before.endsWith(".") ? expressionBefore(this.text, index - 1) : ""
      yield { name: aliases.get(name) ?? name, receiver, args: argumentsAt(this.text, index + opening.length) }
    }
  }

  /** An expression with each variable replaced by what it is bound to. */
  private resolve(expression: string, depth = 3): string {
    if (depth === 0 || expression.length > LONGEST_EXPRESSION) return expression
    const resolved = expression.replace(VARIABLE, (name) => this.bindings.get(name) ?? name)
    return this.resolve(resolved, depth - 1)
  }

  /** The strings in an expression, and in the variables that it uses. */
  stringsIn(expression: string): string[] {
    return [...this.resolve(expression).matchAll(STRING_MARK)].map(([, index]) => this.strings[Number(index)] ?? "")
  }

  /** The paths that an expression may stand for. A loop over `os.listdir("src")` gives `src/*`. */
  paths(expression: string, scope: Scope): Value {
    const resolved = this.resolve(expression)
    if (TEMPORARY.test(resolved)) return scope.run(["mktemp"], scope)
    const isList = LIST_OF_STRINGS.test(resolved)
    const paths = isList ? this.stringsIn(expression) : [this.joinedPath(expression, scope)]
    return paths.map((path) => {
      const isSomeOfAll = path.endsWith("*") && this.testsNames
      return isSomeOfAll || !path ? UNKNOWN : expandHome(path, scope.place.home)
    })
  }

  /** Takes an expression's strings as the parts of one path. Empty if it has none. */
  private joinedPath(expression: string, scope: Scope): string {
    const resolved = this.resolve(expression)
    const strings = this.stringsIn(expression)
    // "fs" in require("fs").readdirSync(".") is no part of the path, and a loop names its folder twice.
    let parts = [...new Set(strings)].filter((part) => !/^(HOME|base64|(node:)?(fs|os|path))$/.test(part))
    if (strings.filter((part) => part === "..").length > 1) parts = strings
    if (DECODES.test(resolved) || strings.includes("base64")) parts = parts.map(fromBase64)
    if (HOME.test(resolved) || strings.includes("HOME")) parts.unshift("~")
    else if (WORKING_FOLDER.test(resolved)) parts.unshift(...lookUp(scope, "PWD").slice(0, 1))
    if (parts.length > 0 && LISTS_FOLDER.test(resolved)) parts.push("*")
    return parts.join("/")
  }
}
