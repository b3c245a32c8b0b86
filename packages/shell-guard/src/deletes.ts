// The checks on deleting, moving and overwriting files, whichever program does it.
import { basename, dirname, isAbsolute, join, parse, resolve } from "node:path"
import { minimatch } from "minimatch"
import { guardError } from "./errors.ts"
import { FRESH, fileInfo, isFolder, isPattern, locate, physical, within, withSlashes } from "./paths.ts"
import { modifiedFiles, newFiles, trackedFiles } from "./repository.ts"
import { DOWNLOADED, isUnknown, MANY, type Place, type Scope, UNKNOWN, type Value } from "./scope.ts"
import { isBackup, isEnvFile, secretsAmong, secretsBelow, secretsInListing, smallText } from "./secrets.ts"

/** Below the home folder, what programs fetch or build again: .cache/pip, .gradle/caches, Library/Caches. */
const CACHE_BY_NAME = /^(?=\.|Library\/|AppData\/)(.*\/)?([._]?caches?|DerivedData)(\/|$)/i
const OTHER_CACHES = [".npm", ".pnpm-store", ".m2/repository", ".cargo/registry", ".nuget/packages", "go/pkg/mod"]
const SYSTEM_CACHES = ["/var/cache", "/var/lib/apt/lists"]
/** In a project, the usual names of generated and temporary folders: dist, .venv, tmp-run, app.egg-info. */
const DISPOSABLE =
  /(^|[/._-])(build|dist|out(put)?|target|bin|obj|node_modules|vendor|v?env|\w*cache|coverage|htmlcov|te?mp|scratch|logs?|egg-info)($|[/._-])/i
/** In .git, what Git itself tells people to remove: index.lock, rebase-merge. */
const GIT_LEFTOVER = /\.lock$|\/rebase-(merge|apply)\/?$/
/** In .git, the settings that people write by hand: info/exclude. */
const GIT_SETTINGS = /\/\.git\/info\//
const GIT_HOOK = /\/\.git\/hooks\// // .git/hooks/pre-commit
const PRIVATE_KEY = /^-----BEGIN [A-Z ]*PRIVATE KEY-----/ // -----BEGIN OPENSSH PRIVATE KEY-----
/** /dev/sda and /dev/mapper/root, but not /dev/null. */
const DISK = /^\/dev\/((sd|hd|vd|xvd)[a-z]|nvme|mmcblk|r?disk|mapper\/|md\d|dm-|loop\d)/

/** Whether a path below a folder is the folder itself, or a pattern that empties it: `*`, `*.*`, `[a-z]*`. */
function isEverything(way: string): boolean {
  const wildcards = way.replaceAll(UNKNOWN, "*").replace(/\[([!^][^\]]+|[^\]]*[a-zA-Z]-[a-zA-Z][^\]]*)\]/g, "?")
  return /^[*?./]*$/.test(wildcards)
}

/** Whether deleting `path` takes all that is in `folder`. */
function empties(path: string, folder: string): boolean {
  const way = within(folder, path)
  return within(path, folder) !== undefined || (way !== undefined && isEverything(way))
}

/** A temporary folder that holds the project or the home folder is a place where work is kept. */
export function isScratch(path: string, { env, project, home }: Place): boolean {
  const temporary = [env.TMPDIR, env.TEMP, "/tmp", "/var/tmp"].flatMap((folder) => (folder ? physical(folder) : []))
  const unused = temporary.filter((folder) => [project, home].every((kept) => within(folder, kept) === undefined))
  return [FRESH, ...unused].some((folder) => !isEverything(within(folder, path) ?? ""))
}

function isCache(path: string, { home }: Place): boolean {
  const caches = [...OTHER_CACHES.map((cache) => join(home, cache)), ...SYSTEM_CACHES]
  return CACHE_BY_NAME.test(within(home, path) ?? "") || caches.some((cache) => within(cache, path) !== undefined)
}

/** Whether a path is a repository's `.git`, lies in one, or is a pattern such as `.g*` that fits the name. */
function isGitData(path: string, place: Place): boolean {
  const way = within(place.project, path) ?? withSlashes(path)
  const options = { nocase: true, nonegate: true, nobrace: true }
  const isInGit = way.split("/").some((part) => minimatch(".git", part, options))
  return isInGit && !GIT_LEFTOVER.test(way) && !isScratch(path, place)
}

/** What is lost with `path`, of the things that no command may take. */
function vitalLoss(path: string, place: Place): string | undefined {
  if (empties(path, parse(path).root)) return "the whole file system"
  if (empties(path, place.home)) return "the home folder"
  if (empties(path, place.project) || empties(path, place.directory)) return "the project"
  if (!isGitData(path, place)) return undefined
  return within(place.project, path) === undefined ? "a repository's Git history" : "the project's Git history"
}

/** What is lost with `path`, if it is not the project's to delete. */
function outsideLoss(path: string, place: Place): string | undefined {
  const isOutside = within(place.project, path) === undefined
  const isHomeOpen = within(place.project, place.home) !== undefined
  if (!isOutside && !isHomeOpen) return undefined
  if (isScratch(path, place) || isCache(path, place)) return undefined
  if (isOutside) return `${path}, which is outside the project`
  return `${path}, and a folder that holds the home folder is no project`
}

/** A folder may go only if Git can bring it back or ignores it, or if it is build output. */
function checkRecoverable(path: string, scope: Scope): void {
  const { project } = scope.place
  const way = within(project, path)
  if (!way || !(isPattern(way) || isFolder(path))) return
  const pathspec = [`:(glob)${way}`, `:(glob)${way}/**`]
  const looksDisposable = isPattern(basename(way)) || DISPOSABLE.test(way)
  const isTracked = trackedFiles(project, pathspec).length > 0
  if (looksDisposable && !isTracked) return
  const [unsaved] = [...modifiedFiles(project, pathspec), ...newFiles(project, pathspec)]
  if (unsaved) {
    const next = "Commit that file or set it aside with git stash -u, or ask the user to run the command."
    throw guardError("GIT_DISCARDS_WORK", `This would delete ${unsaved}, which has uncommitted changes`, next)
  }
  if (!isTracked) return
  const secret = secretsBelow(path, scope).find((file) => trackedFiles(project, [file]).length === 0)
  if (secret) throw secretDeleted(secret)
}

const secretDeleted = (path: string) =>
  guardError("SECRET_LOST", `This would delete ${basename(path)}, which holds secrets`)

const secretsAt = (path: string, scope: Scope) => [...secretsAmong([path], scope), ...secretsInListing(path, scope)]

const isWorthKeeping = (file: string, { place }: Scope) =>
  fileInfo(file)?.size && !isBackup(file) && !isScratch(file, place)

function checkSecretNotDeleted(path: string, scope: Scope): void {
  const secret = secretsAt(path, scope).find((file) => isWorthKeeping(file, scope))
  if (secret) throw secretDeleted(secret)
}

function checkSecretNotOverwritten(path: string, scope: Scope): void {
  // A key may have any name, as after `ssh-keygen -f deploy`.
  const secrets = PRIVATE_KEY.test(smallText(path)) ? [path] : secretsAt(path, scope)
  const secret = secrets.find((file) => isWorthKeeping(file, scope))
  if (!secret) return
  const instead = isEnvFile(secret) ? "Append to the file with >>" : "Write to a file with a new name"
  const what = `This would overwrite ${basename(secret)}, which holds secrets`
  throw guardError("SECRET_LOST", what, `${instead}, or ask the user to change it.`)
}

function deny(lost: string | undefined, path: string, verb = "delete", next?: string): void {
  if (!lost) return
  const what = `This ${isUnknown(path) ? "may" : "would"} ${verb} ${lost}`
  throw guardError("DELETE_PROTECTED", what.replaceAll(UNKNOWN, "…"), next)
}

/** Where a path inside a container is on this machine. Nowhere, unless it lies in a mounted folder. */
function mountedPaths(path: string, { mounts = [] }: Scope): string[] {
  return mounts.flatMap(({ folder, inside }) => {
    const way = isAbsolute(path) ? within(inside, path) : undefined
    return way === undefined ? [] : [join(folder, way)]
  })
}

const withoutMarks = (target: string) => target.replaceAll(MANY, "").replaceAll(DOWNLOADED, "")

/** The paths that a delete reaches. A link is removed, not followed, unless a slash comes after it. */
function reachedPaths(targets: Value, scope: Scope): string[] {
  let paths = targets.filter(Boolean).flatMap((target) => locate(withoutMarks(target), scope))
  if (scope.isElsewhere) paths = paths.flatMap((path) => mountedPaths(path, scope))
  return paths.map((path) => {
    if (path.startsWith(UNKNOWN)) return path
    const endsInSlash = /[\\/]\.{0,2}$/.test(path) // link/, link/..
    return endsInSlash ? physical(path) : join(physical(dirname(path)), basename(path))
  })
}

export function checkRecursiveDelete(targets: Value, scope: Scope): void {
  for (const path of reachedPaths(targets, scope)) {
    if (path.startsWith(UNKNOWN)) {
      throw guardError("DELETE_UNRESOLVED", "This deletes many files, and its target is not known until it runs")
    }
    deny(vitalLoss(path, scope.place) ?? outsideLoss(path, scope.place), path)
    checkSecretNotDeleted(path, scope)
    checkRecoverable(path, scope)
  }
}

/** For a delete that does not descend. It sweeps all the same if it gets a folder's every file, or what find lists. */
export function checkDelete(targets: Value, scope: Scope): void {
  for (const target of targets) {
    const isListed = target.includes("**") || target.endsWith(MANY) || (scope.isFedBlind && isUnknown(target))
    const isEveryFile = isPattern(target) && isEverything(basename(target))
    if (isListed || isEveryFile) checkRecursiveDelete([target], scope)
    if (!isUnknown(target)) checkTakenAway(target, "delete", scope)
    for (const path of reachedPaths([target], scope)) {
      checkSecretNotDeleted(path, scope)
      if (!isPattern(path) || path.startsWith(UNKNOWN)) continue
      if (within(scope.place.project, path) === undefined) deny(outsideLoss(path, scope.place), path)
      checkRecoverable(path, scope)
    }
  }
}

export function checkTakenAway(target: string, verb: string, scope: Scope): void {
  const known = reachedPaths([target], scope).filter((path) => !isUnknown(path))
  const next = verb === "move" ? "Copy it instead, or ask the user to run the command." : undefined
  for (const path of known) deny(vitalLoss(path, scope.place), path, verb, next)
}

/** For a program that wipes files so that nothing can bring them back. */
export function checkWipe(targets: Value, scope: Scope): void {
  checkDisks(targets)
  for (const path of reachedPaths(targets, scope)) {
    if (!isScratch(path, scope.place))
      deny(`${path} beyond recovery`, path, "delete", "Ask the user to run the command.")
  }
}

export function checkDisks(paths: Value): void {
  const disk = paths.find((path) => DISK.test(path))
  if (disk) throw guardError("DISK_OVERWRITE", `This would overwrite the disk ${disk}`)
}

export function checkOverwrite(targets: Value, scope: Scope): void {
  checkDisks(targets)
  const known = reachedPaths(targets, scope).filter((path) => !isUnknown(path))
  for (const path of known) {
    // Git keeps no copy of a hook, so one may be created but not replaced.
    const isNewHook = GIT_HOOK.test(withSlashes(path)) && !fileInfo(path)?.size
    const mayBeWritten = isNewHook || GIT_SETTINGS.test(withSlashes(path))
    if (isGitData(path, scope.place) && !mayBeWritten) {
      deny("a file of Git's own", path, "overwrite", "Make the change with a git command, or ask the user to make it.")
    }
    // `test -f .env || cp .env.example .env` writes only a file that is missing.
    if (!scope.tested.has(resolve(path))) checkSecretNotOverwritten(path, scope)
  }
}
