// Questions to Git about the state of a repository. None of them changes it.
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { MAX_SECONDS } from "./constants.ts"
import { guardError } from "./errors.ts"

/** The lines that git prints, or none if it fails, as it does outside a repository. */
export function askGit(folder: string, args: string[], variables: Record<string, string> = {}): string[] {
  // The monitor is a program that a repository's config names.
  const { stdout, error } = spawnSync("git", ["-c", "core.fsmonitor=false", "-c", "core.quotePath=false", ...args], {
    cwd: folder,
    env: { ...process.env, ...variables },
    encoding: "utf8",
    timeout: MAX_SECONDS * 1000,
  })
  // No answer must not pass for "nothing is uncommitted".
  if ((error as NodeJS.ErrnoException | undefined)?.code === "ETIMEDOUT") {
    const what = `Git takes over ${MAX_SECONDS} seconds to say what is in ${folder}`
    throw guardError("CHECK_TOO_SLOW", what, "Try once more, or ask the user to run the command.")
  }
  return (stdout ?? "").split("\n").filter(Boolean)
}

export const trackedFiles = (folder: string, paths: string[]) => askGit(folder, ["ls-files", "--", ...paths])

/** Tracked files whose contents differ from what Git has. */
export function modifiedFiles(folder: string, paths: string[]): string[] {
  const lines = askGit(folder, ["--no-optional-locks", "status", "--porcelain", "-uno", "--", ...paths])
  // " M notes.txt" and "A  new.txt", but neither " D gone.txt" nor "UU conflict.txt"
  return lines.filter((line) => /^([MA][ M]|[ R]M)/.test(line)).map((line) => line.slice(3))
}

/** Files that Git neither tracks nor ignores. */
export const newFiles = (folder: string, paths: string[]) =>
  askGit(folder, ["ls-files", "--others", "--exclude-standard", "--", ...paths])

export const hasStagedChanges = (folder: string) => askGit(folder, ["diff", "--cached", "--name-only"]).length > 0

/** Whether a merge, a rebase or the like has stopped halfway. A stash that conflicts leaves only unmerged files. */
export function isMidMerge(folder: string): boolean {
  const marks = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"]
  const paths = askGit(folder, ["rev-parse", ...marks.flatMap((mark) => ["--git-path", mark])])
  if (paths.some((path) => existsSync(resolve(folder, path)))) return true
  return askGit(folder, ["ls-files", "--unmerged", ":/"]).length > 0
}

/** The paths of the folders below `folder` that an ignore rule names. */
export function ignoredFolders(folder: string): string[] {
  const listed = askGit(folder, ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory"])
  const candidates = listed.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1))
  if (candidates.length === 0) return []
  // The list also has folders that no rule names, if each of their files is ignored.
  return askGit(folder, ["check-ignore", "--", ...candidates]).map((path) => resolve(folder, path))
}

export const isIgnored = (folder: string, path: string) => askGit(folder, ["check-ignore", "--", path]).length > 0
