// Programs that print, pack or send what is in files.
import { type Arguments, forEachName, readArguments } from "../arguments.ts"
import { checkOverwrite, checkRecursiveDelete } from "../deletes.ts"
import { locate } from "../paths.ts"
import { ANYTHING, DOWNLOADED, isUnknown, type Program, type Scope, SECRET, UNKNOWN, type Value } from "../scope.ts"
import { checkSearch, printsFrom, type Search } from "../search.ts"
import { checkPrint, checkPrintedText, checkRead, secretsAmong, secretsInListing, smallText } from "../secrets.ts"

const PRINTERS = `tac nl less more bat batcat strings xxd od hexdump base32 paste rev fold column diff cmp
  comm iconv`
const PATTERN_OPTIONS = "-e --regexp --expression -f --file"
const SEARCH_OPTIONS = `${PATTERN_OPTIONS} -A -B -C -m --max-count --max-depth --include --exclude --exclude-dir`
const RIPGREP_OPTIONS = `${SEARCH_OPTIONS} -t --type -T --type-not -g --glob --iglob -r --replace`
const PRINTS_NO_LINES = "-q --quiet --silent -c --count -l -L --files-with-matches --files-without-match"
/** jq's options that take a name and then a value. */
const JQ_PAIRS = ["--arg", "--argjson", "--slurpfile", "--rawfile"]
const NAME_OR_BLANK = /^\s*$|^(export )?[A-Z][A-Z\d_]*=/ // API_KEY=abc
/** A pattern that takes a line's whole value and captures none of it: `=.*`, `(=).+`, `^([^=]+)=.*$`. */
const WHOLE_VALUE = /^(=|\(=\)|\^?\(\[\^=\][*+](\)=|=\)))\.[*+]\$?$/

const printer: Program = (args, scope, input) => {
  checkPrintedText(input, scope)
  checkPrint(readArguments(args, "--exclude").operands, scope)
}

/** With no file to read, a filter prints some of its input. */
function filter(valued: string): Program {
  return (args, scope, input) => {
    printer(args, scope, input)
    return readArguments(args, valued).operands.length > 0 ? ANYTHING : input
  }
}

/** The first operand is the pattern, unless an option gives one. */
function patternsAndFiles({ operands, values }: Arguments): [string[], string[]] {
  if (values(PATTERN_OPTIONS).length === 0) return [operands.slice(0, 1), operands.slice(1)]
  return [values("-e --regexp --expression"), [...operands, ...values("-f --file")]]
}

/** A pattern of grep's in the extended syntax. */
function extended(pattern: string, given: Arguments, isBasic: boolean): string {
  if (given.has("-v --invert-match")) return "."
  if (given.has("-F --fixed-strings")) return pattern.replace(/[^\w\s<>]/g, "\\$&")
  if (!isBasic || given.has("-E --extended-regexp -P --perl-regexp")) return pattern
  // In the basic syntax, `a\|b` is a choice and `f(` is plain text.
  return pattern.replace(/\\?[|(){}+?]/g, (text) => (text.length === 2 ? text.slice(1) : `\\${text}`))
}

function describeSearch(given: Arguments, kind: SearcherKind): Search {
  const [patterns, files] = patternsAndFiles(given)
  const globs = given.values("-g --glob --iglob --include")
  const negatedGlobs = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1))
  const types = given.values("-t --type").map((type) => `*.${type}`)
  return {
    folders: files.length > 0 ? files : ["."],
    patterns: patterns.map((pattern) => extended(pattern, given, kind === "grep")),
    ignoresCase: given.has("-i --ignore-case -S --smart-case"),
    included: [...globs.filter((glob) => !glob.startsWith("!")), ...types],
    excluded: [...negatedGlobs, ...given.values("--exclude --exclude-dir")],
    skipsHidden: kind === "ripgrep" && !given.has("--hidden -. -u"),
    skipsIgnored: kind === "ripgrep" && !given.has("--no-ignore -u"),
  }
}

type SearcherKind = "grep" | "egrep" | "ripgrep"

function searcher(kind: SearcherKind): Program {
  return (args, scope, input) => {
    const given = readArguments(args, kind === "ripgrep" ? RIPGREP_OPTIONS : SEARCH_OPTIONS)
    const followsLinks = kind === "ripgrep" && given.has("-L")
    if (args.includes("--files") || (given.has(PRINTS_NO_LINES) && !followsLinks)) return ANYTHING
    const [, files] = patternsAndFiles(given)
    const globs = given.values("-g --glob --include").filter((glob) => !glob.startsWith("!"))
    const named = files.filter((file) => !file.endsWith("/**/*"))
    checkPrint(secretsAmong([...named, ...globs], scope), scope)

    const search = describeSearch(given, kind)
    // What find lists, such as src/**/*.c, is a search of a folder too.
    for (const listed of files.filter((file) => file.includes("/**/"))) {
      const [folder = ".", ...included] = listed.split("/**/")
      checkSearch({ ...search, folders: [folder], included, skipsHidden: false, skipsIgnored: false }, scope)
    }
    const readsInput = files.length === 0 && input.length > 0
    const isRecursive = kind === "ripgrep" ? !readsInput : given.has("-r -R --recursive")
    if (isRecursive) checkSearch(search, scope)
    if (!readsInput) return ANYTHING
    const printsNeighbors = given.has("-A -B -C --context --after-context --before-context")
    const isPrinted = (text: string) => printsNeighbors || printsFrom(text.replaceAll(SECRET, ""), search)
    const kept = input.filter((text) => !text.includes(SECRET) || isPrinted(text))
    checkPrintedText(kept, scope)
    return kept.length > 0 ? kept : ANYTHING
  }
}

/** Whether each secret line is `NAME=value`. A value that spans lines, or one in a comment, has no `=` to cut at. */
function hasOnlyAssignments(files: Value, input: Value, scope: Scope): boolean {
  const listed = files.flatMap((file) => locate(file, scope)).flatMap((path) => secretsInListing(path, scope))
  const secretFiles = [...secretsAmong(files, scope), ...listed]
  const texts = [...secretFiles.map(smallText), ...input.filter((text) => text.includes(SECRET))]
  return texts.flatMap((text) => text.split("\n")).every((line) => NAME_OR_BLANK.test(line))
}

/** Whether sed's only script puts a fixed text in place of all that follows a line's first `=`. */
function replacesEveryValue(scripts: string[], given: Arguments): boolean {
  const [script = ""] = scripts
  if (scripts.length !== 1 || given.has("-f --file -z --null-data")) return false
  const [command, pattern = "", replacement = "", ...flags] = script.split(script.charAt(1))
  const isPlainSubstitution = command === "s" && flags.length === 1 && ["", "g"].includes(flags.join())
  const repeatsMatch = /&|\\0/.test(replacement) // s/=.*/&/
  const isBasic = !given.has("-r --regexp-extended")
  return isPlainSubstitution && !repeatsMatch && WHOLE_VALUE.test(extended(pattern, given, isBasic))
}

const jq: Program = (args, scope, input) => {
  checkPrintedText(input, scope)
  const words = [...args]
  for (const option of JQ_PAIRS) {
    while (words.includes(option)) {
      const [, , value = ""] = words.splice(words.indexOf(option), 3)
      if (option.endsWith("file")) checkPrint([value], scope)
    }
  }
  const { operands } = readArguments(words, "--indent -p -o")
  const hasSubcommand = ["e", "eval", "ea", "eval-all"].includes(operands[0] ?? "") // Of yq.
  checkPrint(operands.slice(hasSubcommand ? 2 : 1), scope)
}

/** `outputOptions` name the file that is written. */
function downloader(outputOptions: string): Program {
  return (args, scope) => {
    const uploads = "-T --upload-file --post-file --body-file"
    const { values } = readArguments(args, `${uploads} ${outputOptions}`)
    const attached = args.flatMap((arg) => /(?:^|=|^-d)[@<]([^;]+)/.exec(arg)?.[1] ?? []) // -F file=@.env
    checkRead([...values(uploads), ...attached], scope)
    checkOverwrite(values(outputOptions), scope)
    return [UNKNOWN + DOWNLOADED]
  }
}

export const READERS: Record<string, Program> = {
  ...forEachName(PRINTERS, printer),
  ...forEachName("cat uniq", filter("")),
  ...forEachName("head tail", filter("-n -c")),
  sort: filter("-k -t"),
  tr: (_args, scope, input) => checkPrintedText(input, scope),
  ...forEachName("grep fgrep findstr", searcher("grep")),
  egrep: searcher("egrep"),
  ...forEachName("rg ag ack", searcher("ripgrep")),
  ...forEachName("jq yq gojq", jq),
  base64(args, scope, input) {
    printer(args, scope, input)
    const decodes = readArguments(args).has("-d -D --decode") && input.length > 0 && !input.some(isUnknown)
    return decodes ? input.map((text) => Buffer.from(text, "base64").toString()) : ANYTHING
  },
  cut(args, scope, input) {
    const { operands, values, has } = readArguments(args, "-d -f")
    const takesNames = values("-d").join() === "=" && values("-f").join() === "1" && !has("--complement")
    const printsOnlyNames = takesNames && hasOnlyAssignments(operands, input, scope)
    if (!printsOnlyNames) printer(args, scope, input)
  },
  openssl(args, scope) {
    const printsKey = args[0] !== "x509" && !args.some((arg) => ["-out", "-noout", "-pubout"].includes(arg))
    if (args.includes("-out")) checkOverwrite([args[args.indexOf("-out") + 1] ?? ""], scope)
    if (printsKey && args.includes("-in")) checkPrint([args[args.indexOf("-in") + 1] ?? ""], scope)
  },
  sed(args, scope, input) {
    const given = readArguments(args, PATTERN_OPTIONS)
    const editsInPlace = args.some((arg) => /^(-[a-zA-Z]*i|--in-place)/.test(arg)) // -i, -Ei, -i.bak
    const [scripts, files] = patternsAndFiles(given)
    const dropsValues = replacesEveryValue(scripts, given)
    if (dropsValues && !editsInPlace && hasOnlyAssignments(files, input, scope)) return
    checkPrintedText(input, scope)
    if (!editsInPlace) return checkPrint(files, scope)
    // `d`, `1,$d` and `s/.*//` empty the file, and -n drops each line that is not printed.
    const empties = scripts.some((script) => /^((1,\$|\/\.\*?\/)?d|s(.)\^?\.\*\$?\3\3g?)$/.test(script))
    if (empties || dropsValues || given.has("-n --quiet")) checkOverwrite(files, scope)
  },
  ...forEachName<Program>("tar zip gzip bzip2 xz zstd 7z", (args, scope) => {
    const { operands } = readArguments(args, "--exclude -x")
    checkRead(operands, scope)
    if (args.includes("--remove-files")) checkRecursiveDelete(operands, scope)
  }),
  curl: downloader("-o --output"),
  wget: downloader("-O --output-document"),
}
