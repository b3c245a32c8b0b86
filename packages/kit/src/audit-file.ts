import { homedir } from "node:os"
import { join } from "node:path"

/** This month's audit log of a plugin, such as `~/.local/state/acme/audit-2027-01.jsonl`. */
export function auditFile(plugin: string, env: NodeJS.ProcessEnv): string {
  const stateFolder = env.XDG_STATE_HOME || join(homedir(), ".local", "state")
  const month = new Date().toISOString().slice(0, "2000-01".length)
  return join(stateFolder, plugin, `audit-${month}.jsonl`)
}
