import { basename, dirname, join, parse } from "node:path"
import { minimatch } from "minimatch"
import { guardError } from "./errors.ts"
import { FRESH, locate, physical, within } from "./paths.ts"
import { type Place, type Scope, UNKNOWN } from "./scope.ts"

const HISTORY = [".git", ".git/objects", ".git/refs"]

/** Whether a path below a folder is the folder itself, or a pattern such as `*` that empties it. */
const isEverything = (way: string) => /^[*?./]*$/.test(way.replaceAll(UNKNOWN, "*"))

/** A temporary folder that holds the project or the home folder is a place where work is kept. */
function scratchFolders({ env, project, home }: Place): string[] {
  const folders = [env.TMPDIR, env.TEMP, "/tmp", "/var/tmp"].flatMap((folder) => (folder ? physical(folder) : []))
  return [FRESH, ...folders.filter((folder) => [project, home].every((kept) => within(folder, kept) === undefined))]
}

/** What deleting `path` would destroy, if that is protected. */
function loss(path: string, place: Place): string | undefined {
  const { project, directory, home } = place
  const wipes = (folder: string) => within(path, folder) !== undefined || isEverything(within(folder, path) ?? "no")
  if (wipes(parse(path).root)) return "the whole file system"
  if (wipes(home)) return "the home folder"
  if (wipes(project) || wipes(directory)) return "the project"

  const way = within(project, path)
  if (way === undefined) {
    const isScratch = scratchFolders(place).some((folder) => !isEverything(within(folder, path) ?? ""))
    return isScratch ? undefined : `${path}, which is outside the project`
  }
  if (within(project, home) !== undefined) return `${path}, and a folder that holds the home folder is no project`
  const pattern = way.replace(/\/\*+$/, "")
  const options = { nocase: true, nonegate: true, nobrace: true }
  return HISTORY.some((part) => minimatch(part, pattern, options)) ? "the project's Git history" : undefined
}

export function checkRecursiveDelete(targets: readonly string[], scope: Scope): void {
  for (const path of targets.flatMap((target) => (target ? locate(target, scope) : []))) {
    if (path.startsWith(UNKNOWN)) {
      throw guardError("DELETE_UNRESOLVED", "This deletes recursively, and its target is not known until it runs")
    }
    // A link is removed, not followed, unless a slash comes after it.
    const real = /[\\/]\.{0,2}$/.test(path) ? physical(path) : join(physical(dirname(path)), basename(path))
    const lost = loss(real, scope.place)?.replaceAll(UNKNOWN, "…")
    if (lost) throw guardError("DELETE_PROTECTED", `This ${path.includes(UNKNOWN) ? "may" : "would"} delete ${lost}`)
  }
}
