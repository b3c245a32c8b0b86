// A plugin that sets the stage inside OpenCode's process: its clock, its environment, and Jelly's action key.
import { generateKeyPairSync, sign } from "node:crypto"

const keys = { jelly: generateKeyPairSync("ed25519"), stranger: generateKeyPairSync("ed25519") }
const real = { now: Date.now, timeout: AbortSignal.timeout, env: { ...process.env } }

const handlers = {
  async clock({ seconds }) {
    Date.now = () => seconds * 1000
  },
  /** A time limit of exactly this length runs out at once. */
  async hurry({ seconds }) {
    AbortSignal.timeout = (ms) => real.timeout.call(AbortSignal, ms === seconds * 1000 ? 200 : ms)
  },
  async env(variables) {
    Object.assign(process.env, variables)
  },
  async key() {
    globalThis[Symbol.for("jelly.action-key")] = { kid: "key-1", jwk: keys.jelly.publicKey.export({ format: "jwk" }) }
  },
  async sign({ text, key }) {
    return sign(null, Buffer.from(text), keys[key].privateKey).toString("base64url")
  },
  async reset() {
    Date.now = real.now
    AbortSignal.timeout = real.timeout
    for (const name of Object.keys(process.env)) if (!(name in real.env)) delete process.env[name]
    Object.assign(process.env, real.env)
    delete globalThis[Symbol.for("jelly.action-key")]
  },
}

export default {
  id: "stage",
  async setup(ctx) {
    const each = (value) => Object.fromEntries(Object.entries(handlers).map(([name, run]) => [name, value(run)]))
    const methods = each(() => ({ input: { type: "object" }, output: { type: "string" } }))
    await ctx.rpc.register(
      { id: "stage", events: {}, methods },
      each((run) => async (input) => (await run(input)) ?? ""),
    )
  },
}
