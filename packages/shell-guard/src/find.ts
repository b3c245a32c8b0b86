// Reads a find expression. What it matches is written as a pattern, such as `src/**/*.o`.
import { concatenate, either, type Value } from "./scope.ts"

export interface Action {
  /** The command of -exec, with `{}` still in it. -delete reads as `rm {}`. */
  command: string[]
  found: Value
}

const ALL: Value = ["*"]
/** A test that picks some files, by something other than their name. */
const NARROWING = /^-(i?path|i?regex|i?wholename|empty|size|[acm](time|min)|newer.*|i?lname|xtype)$/

export function readFind(args: string[]): { actions: Action[]; printed: Value } {
  const words = args.filter((arg) => !/^-[HLP]$/.test(arg))
  const end = words.findIndex((word) => /^[-(!]/.test(word))
  const starts = words.splice(0, end < 0 ? words.length : end)
  const found = (names: Value) => concatenate([starts.length ? starts : ["."], ["/**/"], names])
  const actions: Action[] = []
  words.reverse()

  /** Reads up to a closing bracket, and returns which of the names `given` pass. */
  function expression(given: Value): Value {
    let passed: Value = []
    let names = given
    let negated = false
    for (let word = words.pop(); word !== undefined && word !== ")"; word = words.pop()) {
      const before = names
      if (word === "(") names = expression(names)
      else if (word === "-name" || word === "-iname") names = [words.pop() ?? "*"]
      else if (NARROWING.test(word) && names.includes("*")) names = ["match"]
      else if (word === "-delete") actions.push({ command: ["rm", "{}"], found: found(names) })
      else if (/^-(exec|ok)(dir)?$/.test(word)) {
        const last = words.findLastIndex((text) => text === ";" || text === "+")
        actions.push({ command: words.splice(last + 1).reverse(), found: found(names) })
      } else if (word === "-prune" && /^-or?$/.test(words.at(-1) ?? "")) names = []
      else if (/^-or?$/.test(word)) [passed, names] = [either(passed, names), given]
      if (negated) names = before
      negated = word === "!" || word === "-not"
    }
    return either(passed, names)
  }
  return { printed: found(expression(ALL)), actions }
}
