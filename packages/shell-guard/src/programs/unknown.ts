// No list holds every runner (`uv run`, `pnpm exec`, `mise x --`), so any program that the guard does not know may be
// one. It is judged by the habits that command lines share.
import { readArguments, readLeading, wordList } from "../arguments.ts"
import { checkDisks, checkOverwrite } from "../deletes.ts"
import { ifCertain, ifItParses } from "../errors.ts"
import { changeDirectory, fileInfo, isPattern, locate, programName } from "../paths.ts"
import { childProcess, type Scope, subshell, type Value } from "../scope.ts"
import { checkRead, loadSecrets, secretsAmong } from "../secrets.ts"

const CONTAINER_PROGRAMS = wordList("docker docker-compose podman nerdctl kubectl oc lxc incus vagrant adb")
/** After these subcommands, the names of programs are packages or topics: `brew install parallel`. */
const TAKES_NAMES = wordList("install add remove uninstall upgrade search info show help")
const SCRIPT_OPTIONS = wordList("-c --command --run --call --exec")
/** An option whose value is likely a message or a search: -m, --title. */
const TEXT_OPTION = /^(-[bgkmpqt]|--.+)$/
const OUTPUT_OPTIONS = wordList("-o --out --output --output-file")
const OPTION_WITH_VALUE = /^(--[\w-]+)=(.+)/ // --output=report.txt
/** The letters that by habit take a config, an environment, a file, an identity or a key. */
const SHORT_SECRET_OPTIONS = wordList("-c -e -E -f -F -i -k -K")
/** --env-file, --tls-key, --kubeconfig, kubectl create secret, apksigner */
const NAMES_A_SECRET = /env|key|secret|cert|cred|identity|config|auth|token|pass|sign|ss[hl]|tls|pem|pfx|netrc/i
const LEAVES_OUT = /exclude|ignore|skip/ // --exclude .env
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

/**
 * Judges a file that a program gets. A secret is put to use if the option or the command says what it is, as in
 * `--env-file .env` and `dotenv --file .env`. After any other word it may be shown or sent: `gist --public .env`.
 */
function checkFile(file: string, previous: string, command: string, scope: Scope): void {
  const isAfterOption = previous.startsWith("-") && previous !== "--"
  if (OUTPUT_OPTIONS.includes(previous)) {
    checkOverwrite([file], scope)
    return
  }
  if (isAfterOption && (isPattern(file) || LEAVES_OUT.test(previous))) return

  const secrets = secretsAmong([file], scope).filter(fileInfo)
  const saysWhatItIs = SHORT_SECRET_OPTIONS.includes(previous) || NAMES_A_SECRET.test(`${command} ${previous}`)
  if (isAfterOption && saysWhatItIs) loadSecrets(secrets, scope)
  else checkRead(secrets, scope)
}

/** Judges one of the program's own arguments, which may be a whole command in quotes, or a file. */
function checkArgument(arg: string, previous: string, command: string, scope: Scope, isProgram: IsProgram): void {
  if (!TEXT_OPTION.test(previous)) checkQuotedCommand(arg, scope, isProgram)
  const [, option = previous, file = arg] = OPTION_WITH_VALUE.exec(arg) ?? []
  checkFile(file, option, command, scope)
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
  const subcommands = args.slice(0, 2).filter((arg) => /^\w+$/.test(arg)) // create secret, but not .env
  const command = [name, ...subcommands].join(" ")
  for (const [index, arg] of args.entries()) {
    const previous = args[index - 1] ?? ""
    const isOwn = index < (starts[0] ?? args.length)
    // A long option is the runner's wherever it stands, as in `nix-shell -p git --run "…"`.
    const isScript = SCRIPT_OPTIONS.includes(previous) && (isOwn || previous.startsWith("--"))
    if (isScript) ifItParses(() => scope.script("posix", arg, childProcess(scope)))
    if (isOwn) checkArgument(arg, previous, command, scope, isProgram)
  }
  for (const start of starts.slice(0, MOST_GUESSES)) scope.run(args.slice(start), subshell(scope), input)
}
