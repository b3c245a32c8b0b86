import { once } from "node:events"
import { isDeepStrictEqual } from "node:util"
import { CodedError, deadline, MB, parseJson, readAtMost, redact, SEND_ONCE, standIn } from "@plugfam/kit"
import { authClient, type Credentials, readCredentials, type Send } from "./credentials.ts"
import { gwsError } from "./errors.ts"
import { Expiring } from "./expiring.ts"
import { type ApiRequest, operationOf } from "./request.ts"

const ANSWER_LIMIT = 5 * MB
const TIMEOUT_MS = 60_000

interface Account {
  credentials: Credentials
  client: ReturnType<typeof authClient>
  /** Picture addresses that Google gave this account in fields that it fills itself. */
  pictures: Expiring<true>
}

type Init = RequestInit & { signal: AbortSignal; headers?: Record<string, string> }

export type Google = ReturnType<typeof openGoogle>

/** Google's APIs, as the account that is signed in. */
export function openGoogle(env: NodeJS.ProcessEnv) {
  const fake = standIn(env, "OPENCODE_GWS_TEST_URL")
  let current: Account | undefined

  /** The one way out. It follows no redirect, and no option turns it elsewhere: a cloned project supplies options. */
  const send: Send = (url, init) =>
    fetch(fake ? `${fake}/${String(url).replace("https://", "")}` : url, { ...init, redirect: "manual" })

  /** The file is read at every call, so a new sign-in needs no restart. */
  async function account(): Promise<Account> {
    const credentials = await readCredentials(env)
    if (!current || !isDeepStrictEqual(credentials, current.credentials)) {
      current = { credentials, client: authClient(credentials, send), pictures: new Expiring(3_600_000, 1000) }
    }
    return current
  }

  async function sendAs({ client }: Account, url: string, init: Init): Promise<Response> {
    const signedIn = client.getRequestHeaders().catch((error) => Promise.reject(explainSignIn(error)))
    await Promise.race([signedIn, once(init.signal, "abort")]) // calls share one refresh, so none may abort it
    init.signal.throwIfAborted()
    return send(url, { ...init, headers: { ...init.headers, ...Object.fromEntries(await signedIn) } })
  }

  async function call({ operation, url, body }: ApiRequest, cancelled: AbortSignal): Promise<unknown> {
    const { change, text, pictures } = operationOf(operation)
    const caller = await account()
    const signal = deadline(TIMEOUT_MS, cancelled)
    const write = change && {
      ...SEND_ONCE,
      method: change,
      body: JSON.stringify(body),
      headers: { "content-type": "application/json" },
    }
    try {
      const response = await sendAs(caller, url, { ...write, signal })
      const bytes = await readAtMost(response, ANSWER_LIMIT)
      if (!bytes) throw gwsError("TOO_LARGE", `Google answered ${response.status} with over ${ANSWER_LIMIT / MB} MB`)
      const answer = withoutSecrets(caller, new TextDecoder().decode(bytes))
      if (response.status === 401 && current === caller) current = undefined // the next call gets a new token
      if (!response.ok) throw explain(response.status, answer)
      const data = text ? answer : parseJson(answer)
      if (data === undefined) throw gwsError("UPSTREAM_ERROR", `Google answered ${response.status}, but not with JSON`)
      for (const link of pictures ? stringsAt(data, pictures) : []) caller.pictures.set(link, true)
      return data
    } catch (error) {
      if (error instanceof CodedError) throw error
      if (cancelled.aborted) throw gwsError("CANCELLED", "The call was cancelled")
      const what = `No answer came from Google${change ? ", which may have made the change" : ""}`
      throw gwsError("CONNECTION_FAILED", `${what}: ${withoutSecrets(caller, (error as Error).message)}`)
    }
  }

  return { account, send, sendAs, call }
}

/** By path, never by a key's name alone: people can write any key into a file's `properties`. */
function stringsAt(value: unknown, [key, ...rest]: string[]): string[] {
  if (key === undefined) return typeof value === "string" ? [value] : []
  return [Object(value)[key]].flat().flatMap((item) => stringsAt(item, rest))
}

function withoutSecrets({ client, credentials }: Account, text: string): string {
  const lasting = credentials.type === "authorized_user" ? [credentials.refresh_token, credentials.client_secret] : []
  return redact(text, client.credentials.access_token, ...lasting)
}

function explain(status: number, answer: string): CodedError {
  const message = parseJson(answer)?.error?.message
  const what = `Google answered ${status}${message ? `: ${String(message).slice(0, 500)}` : ""}`
  const because = (reason: RegExp) => status === 403 && reason.test(answer)
  if (status === 401) return gwsError("AUTH_REQUIRED", what)
  if (status === 429 || because(/"(rate|userRate)LimitExceeded"/)) return gwsError("RATE_LIMITED", what)
  if (because(/"ACCESS_TOKEN_SCOPE_INSUFFICIENT"/)) return gwsError("SCOPE_MISSING", what)
  return gwsError("UPSTREAM_ERROR", what)
}

/** The library's error holds the request with its secrets, so only OAuth's own error word is passed on. */
function explainSignIn(error: { config?: unknown; response?: { status: number; data?: { error?: unknown } } }) {
  if (!error.config) return gwsError("AUTH_REQUIRED", "The credentials hold no usable key")
  const { status = 500, data } = error.response ?? {}
  if (status >= 500 || status === 429) return gwsError("CONNECTION_FAILED", "Google's token service is not answering")
  const word = String(data?.error).match(/^[a-z]+(_[a-z]+)+$/)?.[0]
  return gwsError("AUTH_REQUIRED", `Google refused the credentials: ${word ?? status}`)
}
