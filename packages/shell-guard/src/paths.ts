import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs"
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path"
import { minimatch } from "minimatch"
import { MAX_SECONDS } from "./constants.ts"
import { guardError } from "./errors.ts"
import { either, lookUp, type Scope, UNKNOWN, type Value } from "./scope.ts"

/** Stands for the folder in which `mktemp` makes a new entry. */
export const FRESH = resolve("/\uE001")

/** Stands for the folder of the files that `<(…)` makes. */
export const PIPES = join(FRESH, "pipes")

/** The variable that holds where the shell still is if its last `cd` failed. */
export const STRANDED = "?PWD"

const LONGEST_PATH = 4096

export const withSlashes = (path: string) => path.replaceAll("\\", "/")

/** Puts the home folder in place of the `~` in `~/notes`. */
export const expandHome = (path: string, home: string) => path.replace(/^~(?=[\\/]|$)/, () => home)

/** `C:\Git\GIT.EXE` and `/usr/bin/git` are both `git`. */
export const programName = (path: string) => basename(withSlashes(path).toLowerCase(), ".exe")

/** Where a path may lead. `..` is kept, since after a link it is not the folder that the text suggests. */
export function locate(path: string, scope: Scope): Value {
  if (isAbsolute(path) || path.startsWith(UNKNOWN)) return [path]
  return either(lookUp(scope, "PWD"), lookUp(scope, STRANDED)).map((cwd) => `${cwd}${sep}${path}`)
}

/** Follows links as far as the path exists. */
export function physical(path: string): string {
  // /dev/stderr and /dev/fd/3 lead to the guard's own pipes here, which have no path.
  if (path.length > LONGEST_PATH || /^\/(dev|proc\/self)\/(std|fd\/)/.test(path)) return resolve(path)
  const missing: string[] = []
  for (; !existsSync(path) && dirname(path) !== path; path = dirname(path)) missing.push(basename(path))
  return join(existsSync(path) ? realpathSync.native(path) : path, missing.reverse().join(sep))
}

/** The way from `folder` down to `path`, which is "" for the folder itself and undefined for a path outside it. */
export function within(folder: string, path: string): string | undefined {
  const way = relative(folder, path)
  return way.split(sep)[0] === ".." || isAbsolute(way) ? undefined : withSlashes(way)
}

export function fileInfo(path: string) {
  return existsSync(path) ? statSync(path) : undefined
}

export const isFolder = (path: string) => fileInfo(path)?.isDirectory() ?? false

/** A folder's entries. One that cannot be listed has none, for the command as for the guard. */
export function entries(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    return []
  }
}

/** Every entry below a folder with its path, nearest first. It denies the call rather than stop early. */
export function* entriesBelow(
  top: string,
  scope: Scope,
  skips: (folder: string) => boolean = () => false,
): Generator<[path: string, item: Dirent]> {
  const folders = [resolve(top)]
  for (const folder of folders) {
    if (performance.now() > scope.deadline) {
      throw guardError("CHECK_TOO_SLOW", `Looking through ${resolve(top)} takes over ${MAX_SECONDS} seconds`)
    }
    const prefix = join(folder, sep)
    for (const item of entries(folder)) {
      const path = prefix + item.name
      if (item.isDirectory() && !skips(path)) folders.push(path)
      yield [path, item]
    }
  }
}

export const isPattern = (path: string) => /[*?[]/.test(path)

/** The files that a pattern in the last part of `path` matches now. A pattern of find's also matches hidden ones. */
export function matches(path: string): string[] {
  if (!isPattern(basename(path))) return []
  const folder = dirname(path).replace(/\*\*$/, "")
  const options = { nonegate: true, nobrace: true, dot: dirname(path).endsWith("**") }
  const names = entries(folder).map(({ name }) => name)
  return minimatch.match(names, basename(path), options).map((name) => join(folder, name))
}

/** Whether a pattern such as `*.env` or `config/` fits a file below `folder`, or a folder on the way to it. */
export function fitsBelow(folder: string, path: string, glob: string): boolean {
  const name = glob.replace(/^\/|\/$/g, "")
  return minimatch(withSlashes(relative(folder, path)), `**/${name}{,/**}`, { dot: true })
}

/** Notes what a command writes into files, so that a script which is written and then run can be judged. */
export function noteWritten(files: Value, texts: Value, scope: Scope, { appends = false } = {}): void {
  for (const file of files) {
    const lines = appends ? [...writtenText(file, scope), ...texts] : texts
    for (const path of locate(file, scope)) scope.written.set(resolve(path), lines)
  }
}

/** What the command has written into a file so far. Nothing, if it has not written to it. */
export function writtenText(file: string, scope: Scope): Value {
  return locate(file, scope).flatMap((path) => scope.written.get(resolve(path)) ?? [])
}

export function changeDirectory(targets: Value, scope: Scope): void {
  scope.variables.set(STRANDED, [])
  const paths = either(...targets.map((target) => locate(target, scope)))
  scope.variables.set("OLDPWD", lookUp(scope, "PWD"))
  scope.variables.set("PWD", either(paths.map((path) => (path.startsWith(UNKNOWN) ? UNKNOWN : resolve(path)))))
}

export function pushDirectory(scope: Scope): void {
  scope.pushed = [...scope.pushed, lookUp(scope, "PWD")]
}

export function popDirectory(scope: Scope): void {
  changeDirectory(scope.pushed.at(-1) ?? ["."], scope)
  scope.pushed = scope.pushed.slice(0, -1)
}

/** Checks a statement. After a `cd` to a folder that may be missing, the next one may run in the old folder. */
export function despiteFailedCd<Result>(scope: Scope, check: () => Result): Result {
  const before = lookUp(scope, "PWD")
  const result = check()
  const after = lookUp(scope, "PWD")
  const exists = (path: string) => existsSync(path) || matches(path).some(isFolder) // for d in */; do cd $d
  const certain = (path: string) => before.includes(path) || path.startsWith(FRESH) || exists(path)
  if (!after.every(certain)) scope.variables.set(STRANDED, before)
  return result
}
