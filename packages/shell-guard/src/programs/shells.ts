// Programs that take a script in a shell's language.
import { basename, dirname } from "node:path"
import { forEachName, readArguments, readLeading } from "../arguments.ts"
import { POSIX_SHELLS, POWERSHELL_SHELLS } from "../constants.ts"
import { isScratch } from "../deletes.ts"
import { guardError, ifCertain } from "../errors.ts"
import { locate, PIPES, physical, within, writtenText } from "../paths.ts"
import { modifiedFiles, newFiles } from "../repository.ts"
import {
  childProcess,
  type Dialect,
  DOWNLOADED,
  MANY,
  type Place,
  type Program,
  type Scope,
  setPositionals,
  subshell,
  UNKNOWN,
  type Value,
} from "../scope.ts"
import { checkRead, loadSecrets, secretsAmong, smallText } from "../secrets.ts"

const SHELL_SHEBANG = /^#!.*\b(ba|da|k|z)?sh\b/ // #!/usr/bin/env bash
const ONLY_A_SHELL = /^(sudo )?(ba)?sh( -s)?$/ // bash -s
const SSH_OPTIONS = "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W -w"

/** A committed script is the project's own. One that is not may have been written a moment ago. */
function isFreshScript(path: string, place: Place): boolean {
  if (within(place.project, path) === undefined) return isScratch(path, place)
  const name = [basename(path)]
  return newFiles(dirname(path), name).length > 0 || modifiedFiles(dirname(path), name).length > 0
}

/** A script's text, if this command wrote it or it is fresh on disk. Otherwise it is trusted, and this is empty. */
function untrustedScript(path: string, scope: Scope): string {
  const written = writtenText(path, scope)
  if (written.length > 0) return written.join("\n")
  const source = smallText(path)
  return source && isFreshScript(physical(path), scope.place) ? source : ""
}

export function checkScriptFile(file: string, args: string[], scope: Scope, { needsShebang = false } = {}): void {
  for (const path of locate(file, scope)) {
    if (scope.isElsewhere || scope.openScripts.includes(physical(path))) continue
    const source = untrustedScript(path, scope)
    const isForShell = !needsShebang || file.endsWith(".sh") || SHELL_SHEBANG.test(source)
    if (!source || !isForShell) continue

    const budget = { words: 0, passes: 0 }
    const inner = { ...subshell(scope), budget, openScripts: [...scope.openScripts, physical(path)] }
    setPositionals(args, inner)
    inner.variables.set("0", [physical(path)])
    // Real scripts compute their paths in ways that the guard cannot follow.
    ifCertain(() => scope.script("posix", source, inner))
  }
}

export function checkCodeIsKnown(sources: Value): void {
  if (sources.some((source) => source.trimStart().startsWith(UNKNOWN))) {
    throw guardError("COMMAND_UNRESOLVED", "This runs code from input that the guard cannot see")
  }
}

function checkPipedScript(dialect: Dialect, input: Value, scope: Scope): void {
  checkCodeIsKnown(input)
  for (const source of input) scope.script(dialect, source, scope)
}

const posixShell: Program = (args, scope, input) => {
  // +e and +o turn an option off, and are read like -e and -o.
  const words = args.map((arg) => arg.replace(/^\+(?=[a-zA-Z]+$)/, "-"))
  const { rest, has } = readLeading(words, "-o -O --rcfile --init-file")
  if (has("-n") && !args.includes("+n")) return // Only checks the syntax.
  const [first = "-", ...others] = rest
  const child = childProcess(scope)
  if (has("-c")) {
    setPositionals(others.slice(1), child)
    child.variables.set("0", others.slice(0, 1))
    checkCodeIsKnown([first])
    scope.script("posix", first, child)
  } else if (has("-s") || first === "-") {
    setPositionals(rest, child)
    checkPipedScript("posix", input, child)
  } else {
    if (scope.isFedBlind) checkCodeIsKnown([first])
    if (first.startsWith(PIPES)) checkCodeIsKnown(writtenText(first, scope)) // bash <(curl …) is a pipe too.
    checkRead([first], scope) // A shell quotes each line that it cannot run.
    checkScriptFile(first, others, child)
  }
}

const powerShell: Program = (args, scope, input) => {
  const is = (option: string, arg = "") => arg.length > 1 && option.startsWith(arg.toLowerCase())
  const at = args.findIndex((arg) => ["-command", "-encodedcommand", "-file"].some((option) => is(option, arg)))
  if (is("-file", args[at])) return
  // Windows PowerShell takes a command with no -Command before it.
  const words = at < 0 ? args.filter((arg) => arg.includes(" ")) : args.slice(at + 1)
  let source = words.join(" ")
  if (is("-encodedcommand", args[at])) source = Buffer.from(args[at + 1] ?? "", "base64").toString("utf16le")
  if (source && source !== "-") scope.script("powershell", source, childProcess(scope))
  else checkPipedScript("powershell", input, childProcess(scope))
}

const foreignShell: Program = (args) => {
  const takesScript = args.some((arg) => /^(-c|--command|\/+[ck])$/i.test(arg)) // -c, /c
  if (takesScript) throw guardError("COMMAND_UNPARSEABLE", "This hands a script to a shell that the guard cannot read")
}

/** `eval` and `source` may run what a local tool prints, but not a download that no one has seen. */
const checkNoDownload = (sources: Value) => checkCodeIsKnown(sources.filter((text) => text.includes(DOWNLOADED)))

const source: Program = ([file = "", ...args], scope) => {
  if (file.startsWith(PIPES)) checkNoDownload(writtenText(file, scope))
  if (scope.isFedBlind) checkCodeIsKnown([file])
  if (file.replace(MANY, "") === UNKNOWN) {
    // It may be a new script or a secret file, and the guard would look into either.
    throw guardError("COMMAND_UNRESOLVED", "This sources a file that is not known until it runs", "Write its path out.")
  }
  const secrets = secretsAmong([file], scope)
  if (secrets.length === 0) return checkScriptFile(file, args, scope)
  // Sourcing a file of variables prints nothing. Any other secret would be quoted in the shell's errors.
  const notVariables = secrets.filter((path) => !basename(path).includes(".env"))
  checkRead(notVariables, scope)
  loadSecrets(secrets, scope)
}

export const SHELLS: Record<string, Program> = {
  ...forEachName(`${POSIX_SHELLS.join(" ")} ash mksh`, posixShell),
  ...forEachName(POWERSHELL_SHELLS.join(" "), powerShell),
  ...forEachName("cmd csh fish nu tcsh", foreignShell),
  source,
  eval(args, scope) {
    checkNoDownload(args)
    scope.script("posix", args.join(" "), scope)
  },
  trap: (args, scope) => scope.script("posix", readLeading(args).rest[0] ?? "", subshell(scope)),
  watch: (args, scope) => scope.script("posix", readLeading(args, "-n --interval").rest.join(" "), childProcess(scope)),
  su(args, scope) {
    const [script = ""] = readArguments(args, "-c --command").values("-c --command")
    scope.script("posix", script, childProcess(scope))
  },
  ssh(args, scope, input) {
    const [_host, ...command] = readLeading(args, SSH_OPTIONS).rest
    const script = readLeading(command, SSH_OPTIONS).rest.join(" ")
    const remote = { ...childProcess(scope), isElsewhere: true, mounts: [] }
    scope.script("posix", script, remote)
    // With no command, or only a shell, the script comes on standard input.
    if (!script || ONLY_A_SHELL.test(script)) ifCertain(() => scope.script("posix", input.join("\n"), remote))
  },
}
