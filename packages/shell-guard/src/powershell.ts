// Walks a PowerShell script in the order in which it runs, and has each command judged.
import { readFile } from "node:fs/promises"
import { Language, type Node, Parser } from "web-tree-sitter"
import { toPaths } from "./cmdlet-arguments.ts"
import { checkCmdlet } from "./cmdlets.ts"
import { checkOverwrite, checkRecursiveDelete } from "./deletes.ts"
import { guardError } from "./errors.ts"
import { checkEachItem, checkRepeated } from "./loops.ts"
import { despiteFailedCd } from "./paths.ts"
import { ANYTHING, concatenate, lookUp, perhaps, type Scope, type Value } from "./scope.ts"
import { checkPrintedText, checkRead } from "./secrets.ts"

/** Arguments of programs that the grammar takes for operators: `--`, `--name="a b"`, `-out=a.b` and `stash@{0}`. */
const MISREAD = /(?<=[ \t])(--(?![$(%])|-(?=\w[\w.-]*=))|(?<=\w)@\{[\w.-]*\}/g
/** A background job, which the grammar lacks. */
const TRAILING_AMPERSAND = /(?<= )&(?= *$)/gm
const VARIABLE_MARKS = /[${}]|(script|global|local):/gi // All but the name in ${script:folder}
const VARIABLE_IN_WORD = /(?<!`)(\$\w+(?::\w+)?)/ // The $env:NAME of logs/$env:NAME
const ESCAPE = /`(.)|"(")/gs // `$ and ""
const READS_FILE = /^\[(system\.)?io\.file\]::(read|open)/i // [IO.File]::ReadAllText
const DELETES_FOLDER = /^\[(system\.)?io\.directory\]::delete/i // [IO.Directory]::Delete
const FOR_EACH_OBJECT = /^\s*(%|foreach)/i // % { … }, ForEach-Object { … }
const CONSTANTS: Record<string, Value> = { $TRUE: ["True"], $FALSE: ["False"], $NULL: [""] }

let loading: Promise<Parser> | undefined

async function loadParser(): Promise<Parser> {
  await Parser.init()
  const grammar = await readFile(new URL("tree-sitter-powershell.wasm", import.meta.url))
  return new Parser().setLanguage(await Language.load(grammar))
}

export async function powerShellChecker(): Promise<(source: string, scope: Scope) => void> {
  loading ??= loadParser()
  const parser = await loading
  return (source, scope) => {
    // The grammar sees stand-ins of the same length. The walk takes its words from the source.
    const masked = source.replace(MISREAD, (text) => "x".repeat(text.length)).replace(TRAILING_AMPERSAND, ";")
    const tree = parser.parse(`${masked}\n`)
    try {
      if (!tree || tree.rootNode.hasError) throw guardError("COMMAND_UNPARSEABLE", "This does not parse as PowerShell")
      new Walk(source).visit(tree.rootNode, scope)
    } finally {
      tree?.delete()
    }
  }
}

/** `$env:Path` is the variable PATH. PowerShell's own variables keep their `$`, so no program inherits them. */
function variableName(text: string): string {
  const name = text.replace(VARIABLE_MARKS, "").toUpperCase()
  if (name.startsWith("ENV:") || name === "HOME" || name === "PWD") return name.replace("ENV:", "")
  return name === "PSITEM" ? "$_" : `$${name}`
}

const unescaped = (text: string) => text.replace(ESCAPE, "$1$2")

/** The value of a word with no quotes, in which the grammar does not see variables. */
function bareWord(text: string, scope: Scope): Value {
  const parts = text.split(VARIABLE_IN_WORD).map((piece, index) => {
    const isVariable = index % 2 === 1 // split puts what it splits at between the other pieces.
    return isVariable ? lookUp(scope, variableName(piece)) : [unescaped(piece)]
  })
  return concatenate(parts)
}

/** Whether a pipeline's value is printed: it is a statement of its own, and not one inside `$(…)` or `@(…)`. */
function isPrinted({ parent }: Node): boolean {
  return parent?.type === "statement_list" && !parent.parent?.type.endsWith("_expression")
}

class Walk {
  constructor(private readonly source: string) {}

  private text(node: Node): string {
    return this.source.slice(node.startIndex, node.endIndex)
  }

  private visitChildren(node: Node, scope: Scope): Value[] {
    return node.namedChildren.map((child) => this.visit(child, scope))
  }

  /** Checks a node and returns its value. */
  visit(node: Node, scope: Scope, input?: Value): Value {
    switch (node.type) {
      case "pipeline": {
        const value = despiteFailedCd(scope, () => this.visitChildren(node, scope).at(-1) ?? [])
        if (isPrinted(node)) checkPrintedText(value, scope)
        return value
      }
      case "pipeline_chain": {
        let piped: Value | undefined
        for (const stage of node.namedChildren) piped = this.visit(stage, scope, piped)
        return piped ?? []
      }
      case "command": {
        let output: Value = []
        const check = () => {
          output = this.command(node, scope, input)
        }
        if (FOR_EACH_OBJECT.test(node.text)) checkRepeated(scope, check)
        else check()
        return output
      }
      case "assignment_expression": {
        const [target, operator] = node.namedChildren
        const assigned = this.visitChildren(node, scope).at(-1) ?? ANYTHING
        const value = operator?.text === "=" ? assigned : ANYTHING // What += gives is not worked out.
        if (target) scope.variables.set(variableName(this.text(target)), value)
        return []
      }
      case "foreach_statement": {
        const [variable, items, body] = node.namedChildren.slice(-3)
        if (!variable || !items || !body) return []
        checkEachItem(variableName(variable.text), this.visit(items, scope), scope, () => this.visit(body, scope))
        return ANYTHING
      }
      case "while_statement":
      case "do_statement":
      case "for_statement":
        checkRepeated(scope, () => this.visitChildren(node, scope))
        return ANYTHING
      case "statement_block":
        perhaps(scope, (branch) => this.visitChildren(node, branch))
        return ANYTHING
      case "variable":
      case "braced_variable": {
        const name = variableName(node.text)
        return CONSTANTS[name] ?? lookUp(scope, name)
      }
      case "member_access": {
        const [owner = ANYTHING] = this.visitChildren(node, scope)
        const isPathOfFile = /\.(fullname|path)$/i.test(node.text) // $file.FullName
        return isPathOfFile ? owner : ANYTHING
      }
      case "invocation_expression":
        return this.method(node, scope)
      case "verbatim_string_characters":
        return [this.text(node).slice(1, -1).replaceAll("''", "'")]
      case "verbatim_here_string_characters":
        return [this.text(node).slice(2, -2)]
      case "expandable_string_literal":
        return this.interpolate(node, scope, 1)
      case "expandable_here_string_literal":
        return this.interpolate(node, scope, 2)
      case "generic_token":
        return bareWord(this.text(node), scope)
      case "expandable_bareword":
      case "concatenated_command_argument":
        return this.interpolate(node, scope, 0)
      case "array_literal_expression":
      case "bareword_argument_list":
      case "argument_expression_list":
      case "statement_list":
        return this.visitChildren(node, scope).flat()
      case "redirection": {
        const target = this.visitChildren(node, scope).at(-1) ?? []
        const overwrites = /^[\d*]?>[^>&]/.test(node.text) // > file, but not >> file or 2>&1
        if (overwrites) checkOverwrite(toPaths(target, scope), scope)
        return []
      }
      case "redirected_file_name":
        return this.visitChildren(node, scope).at(-1) ?? [this.text(node).trim()]
      case "empty_statement":
      case "comment":
        return []
      default: {
        // The grammar wraps a value in many nodes with one child each.
        if (node.namedChildren.length === 0) return [this.text(node)]
        const values = this.visitChildren(node, scope)
        return values.length === 1 ? (values[0] ?? ANYTHING) : ANYTHING
      }
    }
  }

  /** A node's text, less `quotes` characters at each end, with the value of each child in its place. */
  private interpolate(node: Node, scope: Scope, quotes: number): Value {
    const parts: Value[] = []
    let at = node.startIndex + quotes
    const literalUpTo = (end: number) => [unescaped(this.source.slice(at, end))]
    for (const child of node.namedChildren) {
      parts.push(literalUpTo(child.startIndex), this.visit(child, scope))
      at = child.endIndex
    }
    return concatenate([...parts, literalUpTo(node.endIndex - quotes)])
  }

  private command(node: Node, scope: Scope, input: Value | undefined): Value {
    if (input) scope.variables.set("$_", input)
    const elements = node.namedChildren.flatMap((child) =>
      child.type === "command_elements" ? child.namedChildren : child,
    )
    // The grammar splits some words, such as `-Force:$true` and `HEAD:file`. Pieces that touch are one word.
    const words: Value[][] = []
    let end = -1
    for (const element of elements) {
      const isSpace = element.text.replace("`", "").trim() === "" // A backtick continues the line.
      if (isSpace || element.type === "command_invocation_operator") continue
      const value = this.visit(element, scope)
      if (element.type === "redirection") continue
      if (element.startIndex === end) words.at(-1)?.push(value)
      else words.push([value])
      end = element.endIndex
    }
    const [names = [], ...args] = words.map(concatenate)
    return names.flatMap((name) => checkCmdlet(name, args, scope, input))
  }

  /** The .NET calls that stand in for Get-Content and Remove-Item. */
  private method(node: Node, scope: Scope): Value {
    const args = this.visitChildren(node, scope).at(-1) ?? []
    const paths = toPaths(args.slice(0, 1), scope)
    const isRecursive = args[1] === "True"
    if (READS_FILE.test(node.text)) checkRead(paths, scope)
    if (DELETES_FOLDER.test(node.text) && isRecursive) checkRecursiveDelete(paths, scope)
    return ANYTHING
  }
}
