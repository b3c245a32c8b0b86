import { createHash } from "node:crypto"
import canonicalize from "canonicalize"
import { compactVerify } from "jose"
import * as z from "zod"
import { name as packageName } from "../package.json"
import { gwsError } from "./errors.ts"
import { Expiring } from "./expiring.ts"

const LIFE_S = 60
const SKEW_S = 5

const text = z.string().min(1)
const Key = z.object({ kid: text, jwk: z.object({ kty: z.literal("OKP"), crv: z.literal("Ed25519"), x: text }) })
const Claims = z.object({
  iss: text,
  aud: text,
  act: text,
  in: text,
  dev: text,
  mbr: text,
  cls: text,
  cfm: text.optional(),
  iat: z.number(),
  exp: z.number(),
  jti: z.string().min(22),
})
export type Claims = z.infer<typeof Claims>

const shared = globalThis as Record<symbol, unknown>

// A grant names no project, so every instance in the process, reloaded or not, must share what has been spent.
const SPENT = Symbol.for(`${packageName}#spent-grants`)
shared[SPENT] ??= new Expiring<true>((LIFE_S + 2 * SKEW_S) * 1000)
const spent = shared[SPENT] as Expiring<true>

const refused = (why: string) => gwsError("UI_GRANT_REFUSED", `The grant ${why}`)

/** The claims of a grant that Jelly signed. */
export async function readGrant(grant: unknown): Promise<Claims> {
  const key = Key.safeParse(shared[Symbol.for("jelly.action-key")]).data
  if (!key) throw refused("cannot be checked: only Jelly supplies the key")
  const { protectedHeader, payload } = await compactVerify(grant as string, key.jwk, { algorithms: ["EdDSA"] }).catch(
    () => {
      throw refused("is not signed with Jelly's key")
    },
  )
  if (protectedHeader.typ !== "jelly-act+jwt" || protectedHeader.kid !== key.kid) throw refused("has the wrong header")
  try {
    return Claims.parse(JSON.parse(new TextDecoder().decode(payload)))
  } catch {
    throw refused("has missing or malformed claims")
  }
}

/** Uses up a grant for this action and input, or refuses it. It is synchronous, so two calls cannot both pass. */
export function spendGrant(claims: Claims, action: string, input: unknown): void {
  const now = Date.now() / 1000
  if (claims.exp - claims.iat > LIFE_S) throw refused("lasts over a minute")
  if (claims.iat > now + SKEW_S) throw refused("is dated in the future")
  if (now > claims.exp + SKEW_S) throw refused("has expired")
  if (claims.aud !== `${packageName}#engine`) throw refused("is for another plugin")
  if (claims.act !== action) throw refused("is for another action")
  if (claims.in !== digest(input)) throw refused("is for another input")
  if (spent.get(claims.jti)) throw refused("has been used")
  spent.set(claims.jti, true)
  if (claims.cls !== "local") throw refused("does not come from an owner's device")
  if ((claims.cfm ?? "always") !== "always") throw refused("was given without asking this time")
}

function digest(input: unknown): string | undefined {
  try {
    return createHash("sha256")
      .update(String(canonicalize(input ?? null)))
      .digest("base64url")
  } catch {
    return undefined // RFC 8785 has no form for half a surrogate pair
  }
}
