import { appendFile, mkdir } from "node:fs/promises"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { CodedError } from "@plugfam/kit"

const BACKLOG = 1000

/** Who did what to which file. It never holds cell values, search terms, answers or picture addresses. */
export type Facts = Record<string, string | undefined>

export type Audit = ReturnType<typeof openAudit>

/** A JSON Lines file a month. No call waits for it: a record that cannot be written is counted and dropped. */
export function openAudit(env: NodeJS.ProcessEnv, project: string) {
  const folder = join(env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "opencode-gws")
  const file = () => join(folder, `audit-${new Date().toISOString().slice(0, 7)}.jsonl`)
  const counts = { waiting: 0, lost: 0 }
  let queue = Promise.resolve()

  function write(record: object): void {
    if (counts.waiting >= BACKLOG) return void counts.lost++
    const path = file()
    counts.waiting++
    queue = queue
      .then(() => mkdir(dirname(path), { recursive: true, mode: 0o700 }))
      .then(() => appendFile(path, `${JSON.stringify(record)}\n`, { mode: 0o600 }))
      .catch(() => void counts.lost++)
      .finally(() => counts.waiting--)
  }

  /** Runs `work` and records its outcome, with `facts` as they stand by then. */
  async function record<Result>(event: string, facts: Facts, work: () => Result | Promise<Result>): Promise<Result> {
    const time = new Date().toISOString()
    let outcome = "ok"
    try {
      return await work()
    } catch (error) {
      outcome = error instanceof CodedError ? error.code : "error"
      throw error
    } finally {
      write({ time, event, outcome, project, ...facts })
    }
  }

  /** Gives the last records a moment when the plugin unloads. */
  const close = () => Promise.race([queue, setTimeout(200)])

  return { file, counts, record, close }
}
