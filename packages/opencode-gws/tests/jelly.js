// Stands in for Jelly inside OpenCode: it holds the action key and signs. It can also stop the process's clock.
import { generateKeyPairSync, sign } from "node:crypto"

const keys = { jelly: generateKeyPairSync("ed25519"), stranger: generateKeyPairSync("ed25519") }
const realNow = Date.now

const handlers = {
  async sign({ text, key }) {
    return { signature: sign(null, Buffer.from(text), keys[key].privateKey).toString("base64url") }
  },
  async key({ present }) {
    const jwk = keys.jelly.publicKey.export({ format: "jwk" })
    globalThis[Symbol.for("jelly.action-key")] = present ? { kid: "key-1", jwk } : undefined
    return {}
  },
  async clock({ seconds }) {
    Date.now = seconds ? () => seconds * 1000 : realNow
    return {}
  },
}

export default {
  id: "jelly",
  async setup(ctx) {
    const contract = { input: { type: "object" }, output: { type: "object" } }
    const methods = Object.fromEntries(Object.keys(handlers).map((name) => [name, contract]))
    await ctx.rpc.register({ id: "jelly", events: {}, methods }, handlers)
  },
}
