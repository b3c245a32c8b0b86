// Prints a verdict for each tool call on standard input, one JSON value a line. It runs none of them.
import childProcess from "node:child_process"
import { syncBuiltinESMExports } from "node:module"
import { createInterface } from "node:readline"
import { pathToFileURL } from "node:url"

const { spawnSync } = childProcess
const { createGuard } = await import(pathToFileURL(process.argv[2]))
for await (const line of createInterface({ input: process.stdin })) {
  const { dialect, directory, worktree, tool, input, msPerFolder, msForGit } = JSON.parse(line)
  // The guard reads the clock once a folder and once a loop's pass.
  // This one moves only then, so no verdict depends on the machine's speed.
  let time = 0
  performance.now = () => {
    time += msPerFolder
    return time
  }
  // The guard's time limit for Git is cut short, so that a test need not wait it out.
  childProcess.spawnSync = (program, args, options) =>
    spawnSync(program, args, { ...options, timeout: options.timeout && (msForGit ?? options.timeout) })
  syncBuiltinESMExports()
  const guard = await createGuard(dialect, directory, worktree)
  try {
    guard.checkTool(tool, input)
    console.log("null")
  } catch (error) {
    console.log(JSON.stringify(error.message))
  }
}
