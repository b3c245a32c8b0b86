// Reads a find expression. What it matches is written as a pattern, such as `src/**/*.o`.
import { concatenate, either, type Value } from "../scope.ts"

export interface Action {
  /** The command of -exec, with `{}` still in it. -delete reads as `rm {}`. */
  command: string[]
  found: Value
  /** Where -execdir runs its command. */
  folders?: Value
}

const ALL: Value = ["*"]
/** Stands for the names of some files that a test picks. */
export const SOME = "match"
/** Tests that pass only what holds no work. A test of age, size or owner may well pass every file. */
const PICKS_LEFTOVERS = ["-empty", "-lname", "-ilname", "-xtype"]
const OR = ["-o", "-or", ","]

/** The names that a regular expression picks: all for `.*`, and `.git` for `^\.git$`. */
export function nameFromRegex(regex: string): string {
  const literal = regex.replace(/\[[^\]]*\]|[.][*+]|[\\^$/*+?()]/g, "")
  if (/^\.*$/.test(literal)) return "*"
  return /^\.\w+$/.test(literal) && regex.startsWith("^") ? literal : SOME
}

/** The names that a test lets through, or nothing if it does not narrow them. It takes its value from `words`. */
function namesPassing(test: string, words: string[]): Value | undefined {
  if (/^-i?name$/.test(test)) return [words.shift() ?? "*"]
  // ./build/* and */build/* both become build/*.
  if (/^-i?(path|wholename)$/.test(test)) return [(words.shift() ?? "*").replace(/^[.*]\//, "")]
  if (/^-i?regex$/.test(test)) return [nameFromRegex(words.shift() ?? "")]
  if (test === "-type" && words[0] === "l") return [SOME]
  return PICKS_LEFTOVERS.includes(test) ? [SOME] : undefined
}

/** Takes the command of an -exec from `words`, with the `;` or `{} +` that ends it. */
function takeCommand(words: string[]): string[] {
  const end = words.findIndex((word, index) => word === ";" || (word === "+" && words[index - 1] === "{}"))
  return end < 0 ? words.splice(0) : words.splice(0, end + 1).slice(0, -1)
}

export function readFind(args: string[]): { actions: Action[]; printed: Value } {
  const words = args.filter((arg) => !/^-([HLPEx]|O\d)$/.test(arg)) // Options that come before the folders.
  const expressionAt = words.findIndex((word) => /^[-(!]/.test(word))
  const starts = words.splice(0, expressionAt < 0 ? words.length : expressionAt)
  if (starts.length === 0) starts.push(".")
  const found = (names: Value) => concatenate([starts, ["/**/"], names])
  const actions: Action[] = []

  /** Reads up to a closing bracket, and returns which of the names `given` pass. */
  function readGroup(given: Value): Value {
    let passed: Value = []
    let names = given
    let isNegated = false
    for (let word = words.shift(); word !== undefined && word !== ")"; word = words.shift()) {
      if (word === "-delete") {
        actions.push({ command: ["rm", "{}"], found: found(names) })
      } else if (/^-(exec|ok)(dir)?$/.test(word)) {
        const folders = word.endsWith("dir") ? starts : undefined
        actions.push({ command: takeCommand(words), found: found(names), folders })
      } else if (word === "-prune" && OR.includes(words[0] ?? "")) {
        names = []
      } else if (OR.includes(word)) {
        passed = either(passed, names)
        names = given
      } else {
        const picked = word === "(" ? readGroup(names) : namesPassing(word, words)
        const saysMore = picked && (names.includes("*") || !picked.includes(SOME))
        if (saysMore && !isNegated) names = picked
      }
      isNegated = word === "!" || word === "-not"
    }
    return either(passed, names)
  }
  return { printed: found(readGroup(ALL)), actions }
}
