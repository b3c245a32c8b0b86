// Programs that run a command for each item of a list.
import { join } from "node:path"
import { Minimatch } from "minimatch"
import { forEachName, quote, readArguments, readLeading } from "../arguments.ts"
import { checkOverwrite } from "../deletes.ts"
import { changeDirectory, entriesBelow, isFolder, locate, within } from "../paths.ts"
import {
  ANYTHING,
  childProcess,
  concatenate,
  isUnknown,
  type Program,
  type Scope,
  subshell,
  UNKNOWN,
  type Value,
} from "../scope.ts"
import { checkPrint, checkPrintedText } from "../secrets.ts"
import { nameFromRegex, readFind } from "./find-expression.ts"
import { checkCodeIsKnown } from "./shells.ts"

const XARGS_OPTIONS = `-a -d -E -I -J -L -n -P -R -S -s
  --arg-file --delimiter --max-args --max-chars --max-procs --process-slot-var`
const PARALLEL_OPTIONS = `-a -C -d -I -j -L -n -N -P -S --arg-file --basefile --colsep --delay --delimiter --env --halt
  --jobs --joblog --max-args --results --retries --sshlogin --tagstring --timeout --tmpdir --wd --workdir`
const FD_OPTIONS = `-c -d -e -E -j -S -t --changed-before --changed-within --color --exclude --extension --max-depth
  --min-depth --size --type`
/** Where parallel and fd put an item, or a part of it: {}, {.}, {/}, {2}. */
const PLACEHOLDER = /\{\d*[./]*\}/g

function feeding(items: Value, scope: Scope): Scope {
  return { ...subshell(scope), isFedBlind: scope.isFedBlind || items.some(isUnknown) }
}

function runForEach(command: string[], mark: string | RegExp, items: Value, scope: Scope): void {
  for (const item of items) {
    const words = command.map((word) => word.replaceAll(mark, () => item))
    scope.run(words, feeding(items, scope))
  }
}

/** The first entry of a `.git` that find lists. It descends into it, where `logs` or `*.pack` matches too. */
function listedGitEntry(listing: string, picksEmptyFolders: boolean, scope: Scope): string[] {
  const [folder = "", name] = listing.split("/**/")
  const gitFolder = join(folder, ".git")
  if (!name || name === "*" || !isFolder(gitFolder)) return []

  // After git gc, refs may hold only empty folders. Without it, Git no longer knows the repository.
  const refs = join(gitFolder, "refs")
  const hasRefs = () => [...entriesBelow(refs, scope)].some(([, item]) => item.isFile())
  if (picksEmptyFolders && !hasRefs()) return [refs]

  const pattern = new Minimatch(`**/${name}`, { dot: true, nobrace: true, nonegate: true })
  for (const [path] of entriesBelow(gitFolder, scope)) {
    if (pattern.match(within(gitFolder, path) ?? "")) return [path]
  }
  return []
}

const find: Program = (args, scope) => {
  // Input that xargs puts after the expression becomes a part of it, and may be -delete.
  const lastIsValue = args.at(-2)?.startsWith("-") ?? true
  if (scope.isFedBlind && !lastIsValue) checkCodeIsKnown(args.slice(-1))
  const { actions, printed } = readFind(args)
  const avoidsGit = args.some((arg) => arg.includes(".git"))
  const picksEmptyFolders = args.includes("-empty") && !args.join(" ").includes("-type f")
  function reached(found: Value): Value {
    if (avoidsGit) return found
    const listings = found.flatMap((path) => locate(path, scope))
    return [...found, ...listings.flatMap((listing) => listedGitEntry(listing, picksEmptyFolders, scope))]
  }
  const outputFiles = args.filter((_arg, index) => /^-f(print|ls)/.test(args[index - 1] ?? "")) // -fprint FILE
  checkOverwrite(outputFiles, scope)
  for (const { command, found, folders } of actions) {
    const inner = subshell(scope)
    if (folders) changeDirectory(folders, inner)
    const paths = folders ? reached(found).flatMap((path) => locate(path, scope)) : reached(found)
    runForEach(command, "{}", paths, inner)
  }
  return reached(printed)
}

const fd: Program = (args, scope) => {
  const execAt = args.findIndex((arg) => /^(-[a-zA-Z]*[xX]|--exec|--exec-batch)$/.test(arg)) // -x, -Hx
  const { operands, values, has } = readArguments(execAt < 0 ? args : args.slice(0, execAt + 1), FD_OPTIONS)
  const [pattern = "", ...folders] = operands
  const name = has("-g --glob") ? pattern : nameFromRegex(pattern)
  const extensions = values("-e --extension").map((extension) => `*.${extension}`)
  const names = extensions.length > 0 ? extensions : [name]
  const found = concatenate([folders.length > 0 ? folders : ["."], ["/**/"], names])
  if (execAt < 0) return found

  const command = args.slice(execAt + 1)
  if (!command.join(" ").match(PLACEHOLDER)) command.push("{}")
  runForEach(command, PLACEHOLDER, found, scope)
  return ANYTHING
}

/** The lines of the input. With nothing piped in, they come from somewhere that the guard cannot see. */
function lines(input: Value): Value {
  return input.length > 0 ? input.flatMap((text) => text.trim().split("\n")) : ANYTHING
}

const xargs: Program = (args, scope, input) => {
  // -i and --replace take their value only when it is attached.
  const words = args.map((arg) => (arg === "-i" || arg === "--replace" ? "-I{}" : arg))
  const { rest, values, has } = readLeading(words, `${XARGS_OPTIONS} -i --replace`)
  const files = values("-a --arg-file")
  checkPrint(files, scope)
  const items = files.length > 0 ? ANYTHING : lines(input)
  if (rest.length === 0) {
    checkPrintedText(items, scope)
    return items
  }

  const [mark] = values("-I -J -i --replace")
  if (mark) return runForEach(rest, mark, items, scope)
  // Quotes in the input keep a line in one piece, so it is judged both whole and split.
  scope.run([...rest, ...items], feeding(items, scope))
  const pieces = items.flatMap((line) => line.split(/\s+/))
  if (pieces.length > items.length && !has("-0 --null")) scope.run([...rest, ...pieces], feeding(items, scope))
  return ANYTHING
}

/** Splits parallel's arguments into its command and the lists after each `:::`. After `::::` come files of items. */
function splitLists(args: string[]): { command: string[]; lists: Value[] } {
  const command: string[] = []
  const lists: string[][] = []
  let current = command
  for (const arg of args) {
    if (/^:::\+?$/.test(arg)) {
      current = []
      lists.push(current)
    } else if (/^::::\+?$/.test(arg)) {
      current = []
      lists.push([UNKNOWN])
    } else {
      current.push(arg)
    }
  }
  return { command, lists: lists.filter((list) => list.length > 0) }
}

/** parallel joins its command into a script, with the items quoted, and gives that to a shell. */
const parallel: Program = (args, scope, input) => {
  const { rest, values, has } = readLeading(args, PARALLEL_OPTIONS)
  if (has("--dry-run --version --help --citation")) return
  const { command, lists } = splitLists(rest)
  if (lists.length === 0) lists.push(has("-a --arg-file") ? ANYTHING : lines(input))
  const child = feeding(lists.flat(), childProcess(scope))
  for (const folder of values("--workdir --wd")) changeDirectory([folder], child)

  const [mark = "{}"] = values("-I")
  const words = has("-q --quote") ? command.map(quote) : command
  let template = words.join(" ").replaceAll(mark, "{}")
  if (!template.match(PLACEHOLDER)) template += " {}"
  // With no command, each item is a script of its own.
  const written = command.length > 0 ? lists.map((list) => list.map(quote)) : lists
  for (const job of concatenate(written.flatMap((list) => [list, ["\0"]]))) {
    const items = job.split("\0")
    const itemFor = (placeholder: string) => items[Number.parseInt(placeholder.slice(1), 10) - 1] ?? items.join(" ")
    scope.script("posix", template.replace(PLACEHOLDER, itemFor), subshell(child))
  }
  // Without -q the quotes in `parallel sh -c 'rm -r {}'` are lost. It is judged as it was meant, too.
  if (command.some((word) => /[ $]/.test(word))) runForEach(command, PLACEHOLDER, lists.flat(), child)
}

export const FEEDERS: Record<string, Program> = { ...forEachName("fd fdfind", fd), find, xargs, parallel }
