// Programs that delete, move, copy or overwrite files.
import { basename, join } from "node:path"
import { type Arguments, forEachName, readArguments } from "../arguments.ts"
import { checkDelete, checkDisks, checkOverwrite, checkRecursiveDelete, checkTakenAway, checkWipe } from "../deletes.ts"
import { fitsBelow, isFolder, locate, noteWritten } from "../paths.ts"
import { isUnknown, type Program, type Scope, type Value } from "../scope.ts"
import { checkPrintedText, checkRead, isEnvFile, secretsAmong, secretsBelow } from "../secrets.ts"

const COPY_OPTIONS = "-t --target-directory -S --suffix"
const RSYNC_OPTIONS = "-e --rsh -f --filter --exclude --include --exclude-from --include-from"
const KEYGEN_OPTIONS = "-a -b -C -E -f -m -N -O -P -t -w -Z"
/** With one of these, ssh-keygen makes no new key in the file of -f: -l prints a fingerprint, -p sets a passphrase. */
const KEYGEN_OTHER_JOBS = "-A -B -c -D -e -F -H -i -k -K -l -L -M -p -Q -r -R -s -y -Y"
const REMOTE_PATH = /^[^/\\]{2,}:/ // example.com:/srv, but not C:\srv

/** A copy of a secret is fine if it lands under a name that is guarded too, as `.env.bak` is. */
export function checkCopy(sources: Value, destination: string, scope: Scope, { overwrites = true } = {}): void {
  if (REMOTE_PATH.test(destination)) {
    checkRead(sources, scope)
    return
  }
  const isIntoFolder = destination.endsWith("/") || locate(destination, scope).some(isFolder)
  const copyOf = (source: string) => (isIntoFolder ? join(destination, basename(source)) : destination)
  for (const secret of secretsAmong(sources, scope)) {
    const staysGuarded = isEnvFile(secret) && secretsAmong([copyOf(secret)], scope).length > 0
    if (!staysGuarded) checkRead([secret], scope)
  }
  if (overwrites) checkOverwrite(sources.map(copyOf), scope)
}

function checkFolderUpload(sources: Value, excluded: Value, scope: Scope): void {
  for (const folder of sources.flatMap((source) => locate(source, scope))) {
    const isExcluded = (path: string) => excluded.some((glob) => fitsBelow(folder, path, glob))
    const sent = secretsBelow(folder, scope, isExcluded).filter((secret) => !isExcluded(secret))
    checkRead(sent, scope)
  }
}

function sourcesAndDestination({ operands, values }: Arguments): [string[], string] {
  const [folder] = values("-t --target-directory")
  if (folder) return [operands, `${folder}/`]
  if (operands.length < 2) return [operands, ""]
  return [operands.slice(0, -1), operands.at(-1) ?? ""]
}

const copy: Program = (args, scope) => {
  const given = readArguments(args, COPY_OPTIONS)
  const keepsOld = given.has("-n --no-clobber -i --interactive -b --backup")
  checkCopy(...sourcesAndDestination(given), scope, { overwrites: !keepsOld })
}

/** The values of dd's `if=` or `of=`. */
const ddFiles = (args: string[], key: string) =>
  args.filter((arg) => arg.startsWith(key)).map((arg) => arg.slice(key.length))

export const FILE_PROGRAMS: Record<string, Program> = {
  rm(args, scope) {
    const { operands, has } = readArguments(args)
    // Input that is filled in among the options may be -r.
    const hasBlindOption = scope.isFedBlind && args.some(isUnknown)
    // With no terminal to ask on, -r deletes as much as -rf.
    if (has("-r -R --recursive") || hasBlindOption) checkRecursiveDelete(operands, scope)
    else checkDelete(operands, scope)
  },
  ...forEachName<Program>("rimraf del-cli", (args, scope) => checkRecursiveDelete(readArguments(args).operands, scope)),
  unlink: (args, scope) => checkDelete(args, scope),
  rmdir(args, scope) {
    const named = readArguments(args).operands.filter((folder) => !folder.includes("*"))
    for (const folder of named) checkTakenAway(folder, "delete", scope)
  },

  cp: copy,
  mv(args, scope, input) {
    const [sources] = sourcesAndDestination(readArguments(args, COPY_OPTIONS))
    const named = sources.filter((source) => !source.endsWith("*"))
    for (const source of named) checkTakenAway(source, "move", scope)
    copy(args, scope, input)
  },
  ln(args, scope) {
    const given = readArguments(args, COPY_OPTIONS)
    const [, link] = sourcesAndDestination(given)
    if (given.has("-f --force")) checkOverwrite([link], scope)
  },
  scp(args, scope) {
    const [sources, destination] = sourcesAndDestination(readArguments(args, "-i -F -o -P -J"))
    checkCopy(sources, destination, scope)
    if (REMOTE_PATH.test(destination)) checkFolderUpload(sources, [], scope)
  },
  rsync(args, scope) {
    const given = readArguments(args, RSYNC_OPTIONS)
    if (given.has("-n --dry-run") || given.operands.length < 2) return
    const sources = given.operands.slice(0, -1)
    const destination = given.operands.at(-1) ?? ""
    checkCopy(sources, destination, scope)
    const hasFilterRules = given.has("-f --filter --exclude-from --files-from")
    if (REMOTE_PATH.test(destination) && !hasFilterRules) checkFolderUpload(sources, given.values("--exclude"), scope)
    if (given.has("--remove-source-files")) checkRecursiveDelete(sources, scope)
    if (!args.some((arg) => arg.startsWith("--del")) || REMOTE_PATH.test(destination)) return
    // `src/` is mirrored into the destination itself, and `src` into a folder below it.
    const mirrors = sources.map((source) => (source.endsWith("/") ? "" : basename(source)))
    const emptied = mirrors.map((mirror) => `${destination}/${mirror}`)
    checkRecursiveDelete(emptied, scope)
  },

  tee(args, scope, input) {
    const { operands, has } = readArguments(args)
    const appends = has("-a --append")
    if (!appends) checkOverwrite(operands, scope)
    checkPrintedText(input, scope)
    noteWritten(operands, input, scope, { appends })
    return input
  },
  truncate(args, scope) {
    const { operands } = readArguments(args, "-s --size -r --reference")
    checkDelete(operands, scope)
  },
  dd(args, scope) {
    checkRead(ddFiles(args, "if="), scope)
    checkOverwrite(ddFiles(args, "of="), scope)
  },
  "ssh-keygen"(args, scope) {
    const { has, values } = readArguments(args, KEYGEN_OPTIONS)
    if (!has(KEYGEN_OTHER_JOBS)) checkOverwrite(values("-f"), scope)
  },
  ...forEachName<Program>("shred srm", (args, scope) => {
    checkWipe(readArguments(args, "-n --iterations -s --size").operands, scope)
  }),
  ...forEachName<Program>("mkfs mke2fs mkswap newfs wipefs blkdiscard", (args) => checkDisks(args)),
}
