// commit-nudge for OpenCode 1 and 2. It imports only Node's own modules, so a copy in .opencode/plugins/ works alone.
import { execFile } from "node:child_process"
import { readdir } from "node:fs/promises"
import { dirname, resolve } from "node:path"
import { promisify } from "node:util"

export const TESTED_HOSTS: readonly string[] = ["1.18.29", "1.19.5", "2.1.2", "2.2.5"]

const THRESHOLD = 4
const MESSAGE = "[commit-nudge] Uncommitted files on {branch}: {count}. Commit the work that is done before you go on."
const QUIET_BRANCHES = ["main", "master"]
const EDIT_TOOLS = ["edit", "write", "patch", "apply_patch"]
const STATUS = ["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-uall"]
// What git keeps in its folder while an operation waits to be continued.
const UNFINISHED = ["MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD"]

// The parts of each generation's API that this file uses.
type Result = { content?: string | readonly object[] }
type ToolEvent = { tool: string; input: unknown } & ({ status: "completed"; result: Result } | { status: "error" })
type Context = {
  location: { directory: string }
  tool: { hook(name: "execute.after", callback: (event: ToolEvent) => Promise<void>): Promise<unknown> }
}

function threshold(): number {
  const text = process.env.COMMIT_NUDGE_THRESHOLD?.trim() ?? ""
  const isWholeNumber = /^\d+$/.test(text) // 12
  return isWholeNumber && Number(text) > 0 ? Number(text) : THRESHOLD
}

async function git(folder: string, args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)("git", ["-C", folder, ...args], { timeout: 2000, maxBuffer: 2 ** 28 })
  return stdout
}

async function isMidOperation(folder: string): Promise<boolean> {
  const gitFolder = await git(folder, ["rev-parse", "--absolute-git-dir"])
  const names = await readdir(gitFolder.trimEnd())
  return names.some((name) => UNFINISHED.includes(name))
}

/** The reminder after a tool call, or nothing if none is due. */
async function nudge(directory: string, tool: string, input: unknown): Promise<string | undefined> {
  if (!EDIT_TOOLS.includes(tool)) return
  try {
    // The edited file may be in another work tree than the session. A patch names no single file.
    // OpenCode 1 calls it filePath, and OpenCode 2 path.
    const { filePath, path = filePath } = input as { filePath?: string; path?: string }
    const cwd = path ? dirname(resolve(directory, path)) : directory
    const status = await git(cwd, STATUS)
    const branch = /^# branch\.head (.*)/m.exec(status)?.[1] ?? "" // # branch.head fix-login
    const files = status.split("\n").filter((line) => line && !line.startsWith("#"))
    if (files.length < threshold() || QUIET_BRANCHES.includes(branch)) return
    // A commit now could record conflict markers or derail a rebase.
    const hasConflicts = files.some((line) => line.startsWith("u ")) // u is for unmerged.
    if (hasConflicts || (await isMidOperation(cwd))) return
    return MESSAGE.replace("{count}", String(files.length)).replace("{branch}", () => branch)
  } catch {
    return // No work tree, no git or a slow one: a reminder is never worth a failed edit.
  }
}

export default {
  id: "plugfam.commit-nudge",

  // OpenCode 2
  async setup(ctx: Context) {
    await ctx.tool.hook("execute.after", async (event) => {
      if (event.status !== "completed") return
      const text = await nudge(ctx.location.directory, event.tool, event.input)
      if (!text) return
      const { content = [] } = event.result
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content
      event.result = { ...event.result, content: [...parts, { type: "text", text }] }
    })
  },

  // OpenCode 1
  server: async ({ directory }: { directory: string }) => ({
    "tool.execute.after": async (call: { tool: string; args: unknown }, result: { output: string }) => {
      const text = await nudge(directory, call.tool, call.args)
      if (text) result.output += `\n${text}`
    },
  }),
}
