// A search of a folder prints the matching lines of any secret file in it.
import { basename, dirname } from "node:path"
import { runInNewContext } from "node:vm"
import { guardError } from "./errors.ts"
import { fitsBelow, isFolder, locate } from "./paths.ts"
import { ignoredFolders, isIgnored } from "./repository.ts"
import { isUnknown, type Scope, type Value } from "./scope.ts"
import { secretsBelow, smallText } from "./secrets.ts"

const MATCH_TIMEOUT_MS = 500

export interface Search {
  folders: Value
  /** Regular expressions in the extended syntax. */
  patterns: Value
  ignoresCase: boolean
  /** Patterns for the names of the files that are searched, and of those that are not. */
  included: Value
  excluded: Value
  skipsHidden: boolean
  skipsIgnored: boolean
}

function finds(pattern: string, text: string, ignoresCase: boolean): boolean {
  // JavaScript has neither [[:alpha:]] nor \<, so they become something that matches at least as much.
  const source = pattern.replace(/\[[^[\]]*(\[:\w+:\][^[\]]*)+\]/g, ".").replace(/\\[<>]/g, "")
  if (isUnknown(source)) return true
  try {
    // Some patterns backtrack for hours, and only a script can be given a time limit.
    const regex = new RegExp(source, ignoresCase ? "im" : "m")
    return runInNewContext("regex.test(text)", { regex, text }, { timeout: MATCH_TIMEOUT_MS })
  } catch {
    return true // What the guard cannot read may match.
  }
}

/** Whether a search would print a part of this text. Of a text that is not known, it may. */
export function printsFrom(text: string, { patterns, ignoresCase }: Search): boolean {
  return isUnknown(text) || patterns.some((pattern) => finds(pattern, text, ignoresCase))
}

/** The secret files that a search opens. The guard stays out of the folders that the search stays out of. */
function searchedSecrets(folder: string, search: Search, scope: Scope): string[] {
  const fits = (path: string, globs: Value) => globs.some((glob) => fitsBelow(folder, path, glob))
  const isHidden = (path: string) => search.skipsHidden && basename(path).startsWith(".")
  // An ignored folder is searched all the same if the command names it.
  const skipsIgnored = search.skipsIgnored && !isIgnored(folder, ".")
  const ignored = new Set(skipsIgnored ? ignoredFolders(folder) : [])

  // A pattern that includes a name wins over its being hidden or ignored.
  function skipsFolder(path: string): boolean {
    if (fits(path, search.excluded)) return true
    return (isHidden(path) || ignored.has(path)) && !fits(path, search.included)
  }

  function opens(file: string): boolean {
    if (fits(file, search.excluded)) return false
    if (search.included.length > 0) return fits(file, search.included)
    return !isHidden(file) && !(skipsIgnored && isIgnored(dirname(file), file))
  }

  return secretsBelow(folder, scope, skipsFolder).filter(opens)
}

/** Denies a search only if it would really print a line of a secret file. */
export function checkSearch(search: Search, scope: Scope): void {
  const folders = search.folders.flatMap((folder) => locate(folder, scope)).filter(isFolder)
  for (const folder of folders) {
    for (const secret of searchedSecrets(folder, search, scope)) {
      const text = smallText(secret)
      if (text !== "" && printsFrom(text, search)) {
        const what = `This search would print a line of ${basename(secret)}, which holds secrets`
        throw guardError("SECRET_READ", what)
      }
    }
  }
}
