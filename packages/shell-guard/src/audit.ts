// The log of denials: one JSON line each, in a file for each month that only the user can read.
import { appendFileSync, mkdirSync } from "node:fs"
import { dirname } from "node:path"
import { auditFile } from "@plugfam/kit/audit-file"
import type { Denial } from "./guard.ts"
import { maskSecrets } from "./mask.ts"

const LONGEST_TEXT = 2000

function record(host: string, { tool, subject, error, place }: Denial) {
  // More is masked than is kept, so that the cut cannot split a secret and leave its start unrecognised.
  const masked = (text: string) => maskSecrets(text.slice(0, 2 * LONGEST_TEXT), place).slice(0, LONGEST_TEXT)
  const reason = error.message.slice(`${error.code}: `.length, -` Next step: ${error.next}`.length)
  // What a command writes into a secret file is a secret, whatever it looks like.
  const call = error.code === "SECRET_LOST" ? null : masked(subject)
  const time = new Date().toISOString()
  return { time, host, project: place.project, tool, call, code: error.code, reason: masked(reason) }
}

/** A log that cannot be written changes no verdict. The denial then says so. */
export function logDenial(host: string, denial: Denial): void {
  const file = auditFile("shell-guard", process.env)
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    appendFileSync(file, `${JSON.stringify(record(host, denial))}\n`, { mode: 0o600 })
  } catch (cause) {
    denial.error.message += `\nshell-guard could not write this to its audit log: ${(cause as Error).message}`
  }
}
