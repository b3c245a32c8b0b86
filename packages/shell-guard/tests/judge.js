// Prints a verdict for each tool call on standard input, one JSON value a line. It runs none of them.
import { createInterface } from "node:readline"
import { pathToFileURL } from "node:url"

const { createGuard } = await import(pathToFileURL(process.argv[2]))
for await (const line of createInterface({ input: process.stdin })) {
  const { dialect, directory, worktree, tool, input, msPerFolder } = JSON.parse(line)
  // The guard reads the clock once a folder. This one moves only then, so no verdict depends on the machine's speed.
  let time = 0
  performance.now = () => {
    time += msPerFolder
    return time
  }
  const guard = await createGuard(dialect, directory, worktree)
  try {
    guard.checkTool(tool, input)
    console.log("null")
  } catch (error) {
    console.log(JSON.stringify(error.message))
  }
}
