// No list holds every runner (`uv run`, `pnpm exec`, `mise x --`), so any program that the guard does not know may be
// one. It is judged by the habits that command lines share.
import { readArguments, readLeading, wordList } from "../arguments.ts"
import { checkDisks, checkOverwrite } from "../deletes.ts"
import { ifCertain, ifItParses } from "../errors.ts"
import { changeDirectory, fileInfo, locate, programName } from "../paths.ts"
import { childProcess, type Scope, subshell, type Value } from "../scope.ts"
import { checkRead, loadSecrets, secretsAmong } from "../secrets.ts"

const CONTAINER_PROGRAMS = wordList("docker docker-compose podman nerdctl kubectl oc lxc incus vagrant adb")
/** After these subcommands, the names of programs are packages or topics: `brew install parallel`. */
const TAKES_NAMES = wordList("install add remove uninstall upgrade search info show help")
const SCRIPT_OPTIONS = wordList("-c --command --run --call --exec")
/** An option whose value is likely a message or a search: -m, --title. */
const TEXT_OPTION = /^(-[bgkmpqt]|--.+)$/
const OUTPUT_OPTIONS = wordList("-o --out --output --output-file")
/** Beside a disk's name, a word that says that it is wiped: luksFormat, --zap-all, mklabel. */
const WIPES = /format|erase|zap|wipe|sanitize|mklabel|create/i
/** How many of the arguments are tried as the start of a command. */
const MOST_GUESSES = 3

type IsProgram = (word: string) => boolean

/** The scope of a command that runs in a container, which sees the folders of each `-v ./data:/data`. */
function inContainer(args: string[], scope: Scope): Scope {
  const { values } = readArguments(args, "-v --volume -w --workdir")
  const mounts = values("-v --volume").flatMap((volume) => {
    const [source = "", inside, mode] = volume.split(":")
    const isWritableFolder = /^[./]/.test(source) && mode !== "ro" // A bare name is a volume of Docker's own.
    return inside && isWritableFolder ? locate(source, scope).map((folder) => ({ folder, inside })) : []
  })
  const inner = { ...subshell(scope), isElsewhere: true, mounts }
  if (mounts.length > 0) for (const folder of values("-w --workdir")) changeDirectory([folder], inner)
  return inner
}

/** Judges a word that may be a whole command in quotes, as in `hyperfine "git clean -f"`. */
function checkQuotedCommand(word: string, scope: Scope, isProgram: IsProgram): void {
  const [first = "", second] = wordList(word)
  if (second && isProgram(first)) ifCertain(() => scope.script("posix", word, childProcess(scope)))
}

/** Judges one of the program's own arguments, which may be a whole command in quotes, or a file. */
function checkArgument(arg: string, previous: string, scope: Scope, isProgram: IsProgram): void {
  if (!TEXT_OPTION.test(previous)) checkQuotedCommand(arg, scope, isProgram)
  if (OUTPUT_OPTIONS.includes(previous)) checkOverwrite([arg], scope)

  // A secret after an option is put to use, as in `--env-file .env`. One that stands alone may be shown.
  const secrets = secretsAmong([arg], scope).filter(fileInfo)
  const isOptionValue = previous.startsWith("-") && previous !== "--"
  if (isOptionValue) loadSecrets(secrets, scope)
  else checkRead(secrets, scope)
}

/** Where the arguments name a known program, they are judged as a command from there on. */
export function checkUnknownProgram(path: string, args: string[], outer: Scope, input: Value, isProgram: IsProgram) {
  if (TAKES_NAMES.includes(readLeading(args).rest[0] ?? "")) return
  checkQuotedCommand(path, outer, isProgram) // yarn exec "git clean -f"
  const name = programName(path)
  const scope = CONTAINER_PROGRAMS.includes(name) ? inContainer(args, outer) : subshell(outer)
  if (!scope.isElsewhere && [name, ...args].some((word) => WIPES.test(word))) checkDisks(args)

  // The last word is no command if it is an option's value, as in `psql -U node`.
  const candidates = /^-[^-]|^--./.test(args.at(-2) ?? "") ? args.slice(0, -1) : args
  // Only a shell has eval, so in `mongosh eval "db.stats()"` it is the program's own subcommand.
  const starts = [...candidates.keys()].filter((index) => args[index] !== "eval" && isProgram(args[index] ?? ""))
  for (const [index, arg] of args.entries()) {
    const previous = args[index - 1] ?? ""
    const isOwn = index < (starts[0] ?? args.length)
    // A long option is the runner's wherever it stands, as in `nix-shell -p git --run "…"`.
    const isScript = SCRIPT_OPTIONS.includes(previous) && (isOwn || previous.startsWith("--"))
    if (isScript) ifItParses(() => scope.script("posix", arg, childProcess(scope)))
    if (isOwn) checkArgument(arg, previous, scope, isProgram)
  }
  for (const start of starts.slice(0, MOST_GUESSES)) scope.run(args.slice(start), subshell(scope), input)
}
