// A plugin that does all that its package states, in conftest.py's `package`. Tests break one line at a time.
import { appendFileSync } from "node:fs"

export const PLUGIN_ID = "acme.kit"
export const TESTED_HOSTS = ["2.2.5"]
const RANGE = ">=1.19.0 <2.3.0"
const CHANGES = { all: "allow", "ask-changes": "ask", "read-only": "deny" }
const TEXT = { type: "object", properties: { text: { type: "string" } }, required: ["text"] }
const METHODS = [
  { name: "wipe", class: "write", action: "acme_wipe", input: TEXT },
  { name: "echo", class: "read", action: "acme_echo", input: TEXT },
]

const strict = (required, optional = []) => {
  const isSound = (it) => required.every((key) => it[key]) && Object.keys(it).every((key) => [...required, ...optional].includes(key))
  const validate = (value) => (isSound(value) ? { value } : { issues: [{ message: "wrong envelope" }] })
  return Object.defineProperty({ type: "object" }, "~standard", { value: { version: 1, vendor: "acme", validate } })
}
const contract = (input) => ({ input, output: { type: "object" }, errors: { failed: { type: "object" } } })

async function setup(ctx) {
  const effect = CHANGES[ctx.options?.access ?? "all"]
  const block = [{ action: "acme_*", resource: "*", effect }, { action: "acme_echo", resource: "*", effect: "allow" }]
  await ctx.agent.transform((agents) => agents.update("build", (agent) => void agent.permissions.splice(1, 0, ...block)))
  await ctx.skill.transform((skills) => skills.add({ id: "acme", name: "acme", description: "Acme", path: "/acme/SKILL.md", content: "Hi" }))
  await ctx.command.transform((commands) => commands.add({ name: "acme-status", description: "Status", execute() {} }))

  const host = { version: ctx.app.version, range: RANGE, tested: TESTED_HOSTS.includes(ctx.app.version) }
  const status = async (_, call) => ({ version: "1.0.0", host })
  await ctx.rpc.register({ id: PLUGIN_ID, events: {}, methods: { status: contract({ type: "object" }) } }, { status })

  const run = ({ name, action }) => async ({ sessionID, input }, call) => {
    const session = await ctx.session.get({ sessionID }).catch(() => ({}))
    const verdict = session.permissions?.at(-1)?.effect ?? "allow"
    if (verdict !== "allow") return call.error("failed", "refused", { code: "PERMISSION_DENIED" })
    appendFileSync(CALLS, `${name}\n`)
    return {}
  }
  const each = (make) => Object.fromEntries(METHODS.map((method) => [method.name, make(method)]))
  const methods = { ...each(() => contract(strict(["sessionID", "input"]))), describe: contract(strict([], ["sessionID"])) }
  const describe = async () => ({ methods: METHODS })
  await ctx.rpc.register({ id: `${PLUGIN_ID}.tools`, events: {}, methods }, { ...each(run), describe })
}

export default { id: PLUGIN_ID, setup, server: async () => ({}) }
