// Judges a loop pass by pass, since each pass starts in the folder and with the variables that the last one left.
import { MAX_PASSES, MAX_SECONDS } from "./constants.ts"
import { guardError } from "./errors.ts"
import { isPattern } from "./paths.ts"
import { isUnknown, lookUp, merge, type Scope, subshell, type Value } from "./scope.ts"

/** How many passes stand for a loop that keeps changing folder. */
const MOST_REPEATS = 5

const folders = (scope: Scope) => lookUp(scope, "PWD").join("\n")

/** Counts a pass. It starts from `words`, the count before the loop, so that the body's words are counted once. */
function startPass({ budget, deadline }: Scope, words: number): void {
  budget.words = words
  budget.passes += 1
  if (budget.passes > MAX_PASSES) throw guardError("COMMAND_UNPARSEABLE", `This loops over ${MAX_PASSES} times`)
  if (performance.now() > deadline) {
    throw guardError("CHECK_TOO_SLOW", `Checking this loop takes over ${MAX_SECONDS} seconds`, "Loop over fewer items.")
  }
}

/** Checks a loop whose number of passes is not known: twice, and more often while it keeps changing folder. */
export function checkRepeated(scope: Scope, checkPass: () => void): void {
  const { words } = scope.budget
  const ends: Scope[] = []
  while (ends.length < MOST_REPEATS) {
    const before = folders(scope)
    startPass(scope, words)
    checkPass()
    ends.push(subshell(scope))
    if (ends.length > 1 && folders(scope) === before) break
  }
  merge(scope, ends) // Any pass may be the last.
}

/** Checks a loop that puts each item into a variable in turn. An item such as `*.txt` stands for many. */
export function checkEachItem(variable: string, items: Value, scope: Scope, checkPass: () => void): void {
  const { words } = scope.budget
  const ends: Scope[] = []
  for (const item of items.length > 0 ? items : [""]) {
    const checkItem = () => {
      scope.variables.set(variable, [item])
      checkPass()
    }
    startPass(scope, words)
    if (isPattern(item) || isUnknown(item)) checkRepeated(scope, checkItem)
    else checkItem()
    ends.push(subshell(scope))
  }
  merge(scope, ends) // After a `break`, any pass may be the last.
}
