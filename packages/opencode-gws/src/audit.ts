import { appendFile, mkdir } from "node:fs/promises"
import { dirname } from "node:path"
import { setTimeout } from "node:timers/promises"
import { CodedError } from "@plugfam/kit"
import { auditFile } from "@plugfam/kit/audit-file"

const BACKLOG = 1000

/** Who did what to which file. It never holds bodies, search terms, answers or picture addresses. */
export type Facts = Record<string, string | undefined>

export type Audit = ReturnType<typeof openAudit>

/** A JSON Lines file a month. No call waits for it: a record that cannot be written is tried again with the next. */
export function openAudit(env: NodeJS.ProcessEnv, project: string) {
  const file = () => auditFile("opencode-gws", env)
  const waiting: { path: string; line: string }[] = []
  let lost = 0
  let queue = Promise.resolve()

  async function writeWaiting(): Promise<void> {
    for (const { path, line } of [...waiting]) {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 })
      await appendFile(path, line, { mode: 0o600 })
      waiting.shift()
    }
  }

  function flush(): Promise<void> {
    queue = queue.then(writeWaiting).catch(() => {}) // what failed is still waiting, and status says so
    return queue
  }

  function write(record: object): void {
    if (waiting.length < BACKLOG) waiting.push({ path: file(), line: `${JSON.stringify(record)}\n` })
    else lost++
    void flush()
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
  const close = () => Promise.race([flush(), setTimeout(200)])

  const counts = () => ({ waiting: waiting.length, lost })

  return { file, counts, record, close }
}
