// Walks a POSIX script in the order in which it runs, and has each command judged.
import { braceExpand } from "minimatch"
import type {
  AndOr,
  Assignment,
  Command,
  For,
  ParameterExpansionPart,
  Redirect,
  Redirection,
  Select,
  SyntaxNode,
  Word,
  WordPart,
} from "unbash"
import { forEachChild, parse } from "unbash"
import { checkCommand } from "./commands.ts"
import { checkDisks, checkOverwrite } from "./deletes.ts"
import { syntaxError } from "./errors.ts"
import { checkEachItem, checkRepeated } from "./loops.ts"
import { despiteFailedCd, noteWritten, PIPES, writtenText } from "./paths.ts"
import { noteTested } from "./programs/builtins.ts"
import { checkCodeIsKnown } from "./programs/shells.ts"
import {
  ANYTHING,
  asList,
  concatenate,
  lookUp,
  merge,
  NO_INPUT,
  perhaps,
  type Scope,
  SECRET,
  setPositionals,
  subshell,
  UNKNOWN,
  type Value,
} from "./scope.ts"
import { checkPrint, checkPrintedText, loadSecrets, passOn, secretsAmong, TRACING } from "./secrets.ts"

/** Marks where the shell splits an unquoted expansion into words. */
const SPLIT = "\uE002"
/** Commands that put what a substitution prints into variables, as in `export $(cat .env)`. */
const SETS_VARIABLES = ["export", "env", "eval", "declare", "local", "readonly"]
const OVERWRITES = [">", ">|", "&>", ">&"]
const APPENDS = [">>", "&>>"]
const SEQUENCE = /\{\w+\.\.\w/ // {1..9}

export function checkPosix(source: string, scope: Scope): void {
  visit(parse(source), scope, NO_INPUT)
}

/** Checks a node whose standard input is `input`, and returns what it may print. */
function visit(node: SyntaxNode, scope: Scope, input: Value): Value {
  switch (node.type) {
    case "Script":
      if (node.errors?.[0]) throw syntaxError(node.errors[0].message)
      return node.commands.flatMap((statement) => visit(statement, scope, input))
    case "Statement": {
      const check = () => visit(node.command, node.background ? subshell(scope) : scope, input)
      return node.command.type === "AndOr" && endsInExit(node.command) ? check() : despiteFailedCd(scope, check)
    }
    case "Command":
      return command(node, scope, input)
    case "Pipeline":
      return pipeline(node.commands, scope, input)
    case "AndOr":
      return andOr(node, scope, input)
    case "Redirected":
      return redirected(node.redirects, scope, input, (inner, stdin) => visit(node.command, inner, stdin))
    case "Subshell":
      return visit(node.body, subshell(scope), input)
    case "If": {
      visit(node.clause, scope, input)
      const branches = [node.then, ...node.elif, node.else].map((body) => {
        const branch = subshell(scope)
        if (body) visit(body, branch, input)
        return branch
      })
      merge(scope, branches)
      return ANYTHING
    }
    case "CaseItem":
      perhaps(scope, (branch) => visit(node.body, branch, input))
      return ANYTHING
    case "For":
    case "Select":
      forLoop(node, scope, input)
      return ANYTHING
    case "While":
    case "ArithmeticFor":
      checkRepeated(scope, () => forEachChild(node, (child) => visit(child, scope, input)))
      return ANYTHING
    case "Function":
      define(node.name.value, node.body, scope)
      return []
    case "TestUnary":
      noteTested(expand(node.operand, scope), scope)
      return []
    default:
      forEachChild(node, (child) => visit(child, scope, input))
      return ANYTHING
  }
}

function forLoop({ name, wordlist, body }: For | Select, scope: Scope, input: Value): void {
  const items = wordlist?.flatMap((word) => fields(word, scope)) ?? lookUp(scope, "@")
  const checkItems = () => checkEachItem(name.value, items, scope, () => visit(body, scope, input))
  // A sequence expands to one item that stands for them all.
  if (wordlist?.some((word) => SEQUENCE.test(word.text))) checkRepeated(scope, checkItems)
  else checkItems()
}

function pipeline(stages: readonly SyntaxNode[], scope: Scope, input: Value): Value {
  let piped = input
  for (const stage of stages) {
    const check = (inner: Scope) => visit(stage, subshell(inner), piped)
    piped = stage === stages.at(-1) ? check(scope) : passOn(scope, check)
  }
  return piped
}

/** What `$(…)` or `<(…)` may print. */
function substitute(script: SyntaxNode | undefined, scope: Scope, input: Value): Value {
  if (!script) return ANYTHING
  return passOn(scope, (inner) => visit(script, subshell(inner), input))
}

function endsInExit({ commands, operators }: AndOr): boolean {
  const last = commands.at(-1)
  return operators.at(-1) === "||" && last?.type === "Command" && ["exit", "return"].includes(last.name?.value ?? "")
}

function andOr(node: AndOr, scope: Scope, input: Value): Value {
  const stops: Scope[] = []
  let output = ANYTHING
  for (const [index, step] of node.commands.entries()) {
    const onFailure = node.operators[index - 1] === "||"
    if (onFailure) perhaps(scope, (branch) => visit(step, branch, input))
    else output = visit(step, scope, input)
    if (onFailure) output = ANYTHING
    stops.push(subshell(scope))
  }
  if (!endsInExit(node)) merge(scope, stops)
  return output
}

/** A function is checked where it is called, when its variables have their values. */
function define(name: string, body: SyntaxNode, { functions }: Scope): void {
  functions.set(name, function call(args, scope) {
    functions.delete(name) // A call to itself shows nothing new.
    const inner = subshell(scope)
    setPositionals(args, inner)
    visit(body, inner, NO_INPUT)
    for (const [variable, value] of inner.variables)
      if (!/^[\d@*]$/.test(variable)) scope.variables.set(variable, value)
    functions.set(name, call)
  })
}

function command(node: Command, scope: Scope, piped: Value): Value {
  const setsVariables = SETS_VARIABLES.includes(node.name?.value ?? "")
  const words = [node.name ?? [], node.args].flat().flatMap((arg) => {
    if (arg.type === "Word" && setsVariables) return capture(scope, (inner) => fields(arg, inner))
    if (arg.type === "Word") return fields(arg, scope)
    assign(arg, scope)
    return arg.name
  })
  // `eval "$(ssh-agent)"` is how tools set a shell up. In `eval "$code"`, nothing shows what would run.
  const evaluatesVariable =
    words[0] === "eval" && node.args.every((arg) => arg.type === "Word" && !/\$\(|`/.test(arg.text))
  if (evaluatesVariable) checkCodeIsKnown(words.slice(1, 2))
  if (words[0] === "export") for (const name of words.slice(1)) scope.exported.add(name)

  // The trace goes to standard error, which no pipe takes.
  if (scope.variables.has(TRACING)) checkPrintedText(words, { ...scope, passedOn: undefined })

  // Assignments before a command are for that command alone. The one before `read` only says how to split.
  const assignments = node.prefix.filter((item) => item.type === "Assignment")
  const isOwn = node.name && assignments.length > 0 && words[0] !== "read"
  return redirected(node.redirects, scope, piped, (outer, stdin) => {
    const inner = isOwn ? { ...subshell(outer), exported: new Set(outer.exported) } : outer
    for (const assignment of assignments) {
      assign(assignment, inner)
      if (isOwn) inner.exported.add(assignment.name)
    }
    return checkCommand(words, inner, stdin)
  })
}

function assign({ name, value, append }: Assignment, scope: Scope): void {
  const before = append ? lookUp(scope, name) : undefined
  if (value.type === "Word") {
    const texts = capture(scope, (inner) => expand(value, inner))
    scope.variables.set(name, concatenate([before ?? [""], texts]))
  } else {
    scope.variables.set(name, [...(before ?? []), ...value.elements.flatMap((word) => fields(word, scope))])
  }
}

/** Expands a word whose text goes into a variable. A secret may be read there, and the text is then marked. */
function capture(scope: Scope, expandWord: (inner: Scope) => Value): Value {
  const captured: string[] = []
  const texts = expandWord({ ...scope, captured })
  if (captured.length === 0) return texts
  loadSecrets(captured, scope)
  return texts.map((text) => text.replaceAll(UNKNOWN, UNKNOWN + SECRET))
}

/** Whether a redirection takes standard output, as `> file` and `1>> file` do and `2> file` does not. */
function takesOutput({ operator, descriptor }: Redirect): boolean {
  const writes = OVERWRITES.includes(operator) || APPENDS.includes(operator)
  return writes && (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1))
}

/** Checks a command whose output goes to these files. A secret may go into a secret file, or nowhere. */
function writingTo(files: Value, scope: Scope, check: (scope: Scope) => Value): Value {
  if (files.includes("/dev/null") || secretsAmong(files, scope).length > 0) return passOn(scope, check)
  const leavesPipe = files.length > 0 && scope.passedOn // echo $TOKEN >&2 | wc
  return check(leavesPipe ? { ...scope, passedOn: undefined } : scope)
}

/** Checks a command under its redirections, and returns what it may print. `run` checks the command itself. */
function redirected(
  redirections: readonly Redirection[],
  scope: Scope,
  piped: Value,
  run: (scope: Scope, stdin: Value) => Value,
) {
  let input = piped
  const outputs: { files: Value; appends: boolean }[] = []
  let destination: Value = []
  for (const node of redirections) {
    if (node.type === "HereDoc") {
      input = node.body.parts ? join(node.body.parts, scope) : [node.body.text]
      continue
    }
    const files = node.target ? expand(node.target, scope) : []
    if (node.type === "Redirect" && takesOutput(node)) destination = files
    if (node.operator === "<<<") {
      input = files
    } else if (node.operator === "<" || node.operator === "<>") {
      checkPrint(files, scope)
      const written = files.flatMap((file) => writtenText(file, scope))
      input = written.length > 0 ? written : ANYTHING
    } else if (OVERWRITES.includes(node.operator)) {
      checkOverwrite(files, scope)
      outputs.push({ files, appends: false })
    } else if (APPENDS.includes(node.operator)) {
      checkDisks(files)
      outputs.push({ files, appends: true })
    }
  }
  const printed = writingTo(destination, scope, (inner) => run(inner, input))
  for (const { files, appends } of outputs) noteWritten(files, printed, scope, { appends })
  return printed
}

/** The arguments that a word becomes. */
function fields(word: Word, scope: Scope): string[] {
  const texts = expand(word, scope, true)
  // With no quotes around it, $(…) gives as many arguments as the command prints words.
  const isList = word.parts?.length === 1 && word.parts[0]?.type === "CommandExpansion"
  const split = texts.flatMap((text) => (text.includes(SPLIT) ? text.split(SPLIT).filter(Boolean) : text))
  return isList ? asList(split) : split
}

function expand(word: Word, scope: Scope, split = false): Value {
  const texts = word.parts ? join(word.parts, scope, split) : [word.value]
  if (!word.text.startsWith("~")) return texts
  const { home } = scope.place
  return texts.map((text) => text.replace(/^~[^/]*/, (tilde) => (tilde === "~" ? home : UNKNOWN)))
}

function join(parts: readonly WordPart[], scope: Scope, split = false): Value {
  return concatenate(
    parts.map((part) => {
      const texts = expandPart(part, scope)
      if (texts.length === 0) return [""]
      const splits = split && /^(Simple|Parameter|Command)Expansion$/.test(part.type) // $a, ${a}, $(a)
      return splits ? texts.map((text) => text.replace(/\s+/g, SPLIT)) : texts
    }),
  )
}

function expandPart(part: WordPart, scope: Scope): Value {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
    case "Glob":
      return [part.value]
    case "DoubleQuoted":
    case "LocaleString":
      return join(part.parts, scope)
    case "SimpleExpansion":
      return lookUp(scope, part.text.slice(1))
    case "ParameterExpansion":
      return parameter(part, scope)
    case "BraceExpansion":
      if (part.text.search(SEQUENCE) === 0) return ["1"] // Any one of a sequence shows where they all lead.
      return (part.parts ? join(part.parts, scope) : [part.text])
        .flatMap((text) => braceExpand(`_${text}`))
        .map((text) => text.slice(1))
    case "CommandExpansion":
      return substitute(part.script, scope, NO_INPUT)
    case "ProcessSubstitution": {
      // The command in >(…) reads what is written to it, and <(…) is a file that holds what its command prints.
      const input = part.text.startsWith(">") ? ANYTHING : NO_INPUT
      const printed = substitute(part.script, scope, input)
      const file = [`${PIPES}/${scope.written.size}`]
      noteWritten(file, printed, scope)
      return file
    }
    default:
      visit(part, scope, ANYTHING)
      return part.type === "ExtendedGlob" ? ["*"] : ANYTHING
  }
}

function parameter(part: ParameterExpansionPart, scope: Scope): Value {
  const { operation, prefix } = part
  const value = prefix ? ANYTHING : lookUp(scope, part.parameter)
  if (part.index) visit(part.index, scope, ANYTHING)
  if (!operation || operation.operator.endsWith("?")) return value
  if (operation.type === "Default" && !operation.operator.endsWith("+")) {
    const fallback = expand(operation.operand, scope)
    const isUnset = !scope.variables.has(part.parameter) && !scope.place.env[part.parameter]
    return isUnset ? fallback : value.flatMap((text) => text || fallback)
  }
  visit(operation, scope, ANYTHING)
  // A piece of a secret, as in ${KEY:0:20}, is secret too. ${KEY:+set} shows none of it.
  const showsSecret = operation.type !== "Default" && value.some((text) => text.includes(SECRET))
  return showsSecret ? [UNKNOWN + SECRET] : ANYTHING
}
