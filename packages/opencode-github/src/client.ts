import { isDeepStrictEqual } from "node:util"
import { request } from "@octokit/request"
import { CodedError, deadline, MB, parseJson, readAtMost, redact, SEND_ONCE } from "@plugfam/kit"
import { version } from "../package.json"
import type { Account } from "./account.ts"
import { githubError } from "./errors.ts"

const PAGE_LIMIT = 5 * MB
const TIMEOUT_MS = 120_000

export interface Call {
  method: string
  /** Starts with one slash; may hold a query. */
  path: string
  /** Bytes go to GitHub's upload address, anything else to the API as JSON. */
  body?: unknown
  accept?: string
  changes?: boolean
  signal: AbortSignal
}

/** Sends one request and reads at most `limit` bytes. `fetch` drops the token on a redirect to another origin. */
export async function send(account: Account, call: Call, limit: number) {
  if (!account.token) throw githubError("AUTH_REQUIRED", "OpenCode's environment holds no well-formed GitHub token")
  const { method, path, body, accept, changes, signal } = call
  const upload = body instanceof Uint8Array
  try {
    const { status, headers, data } = await request({
      method: method as "GET",
      // Octokit would read `:name` and `{name}` as placeholders, and drop them.
      url: (upload ? account.uploads : account.api) + path.replace(/[:{}]/g, encodeURIComponent),
      ...(body !== undefined && { data: upload ? body : JSON.stringify(body) }),
      headers: {
        authorization: `Bearer ${account.token}`,
        accept: accept ?? "application/vnd.github+json",
        "content-type": upload ? "application/octet-stream" : "application/json",
        "user-agent": `plugfam-opencode-github/${version}`,
        "x-github-api-version": "2022-11-28",
      },
      request: {
        parseSuccessResponseBody: false,
        signal: deadline(TIMEOUT_MS, signal),
        fetch: (url: string, init: RequestInit) => fetch(url, { ...init, ...(changes && SEND_ONCE) }),
      },
    })
    const bytes = await readAtMost(new Response(data || null, { headers: headers as HeadersInit }), limit)
    if (!bytes) throw githubError("TOO_LARGE", `GitHub answered ${status} with over ${limit / MB} MB`)
    return { status, headers, bytes }
  } catch (error) {
    throw error instanceof CodedError ? error : explain(account, call, error as Failure)
  }
}

type Failure = Error & { response?: { status: number; headers: Record<string, string | undefined> } }

function explain({ token }: Account, { changes }: Call, { message, response }: Failure) {
  const said = redact(message, token).slice(0, 500)
  if (!response) {
    const what = `No answer came from GitHub${changes ? ", which may have made the change" : ""}`
    return githubError("CONNECTION_FAILED", `${what}: ${said}`)
  }
  const { status, headers } = response
  const what = `GitHub answered ${status}: ${said}`
  if (status === 401) return githubError("AUTH_REQUIRED", what)
  const spent = headers["x-ratelimit-remaining"] === "0"
  if (status === 429 || (status === 403 && (spent || headers["retry-after"]))) {
    const untilReset = Math.ceil(Number(headers["x-ratelimit-reset"]) - Date.now() / 1000)
    const seconds = Number(headers["retry-after"]) || (spent && untilReset > 0 ? untilReset : 60)
    return githubError("RATE_LIMITED", `${what} (retry in ${seconds} s)`)
  }
  return githubError("UPSTREAM_ERROR", what)
}

interface Page {
  status: number
  data: unknown
  /** The path of the page that follows. */
  next?: string
}

async function readPage(account: Account, call: Call): Promise<Page> {
  const { status, headers, bytes } = await send(account, call, PAGE_LIMIT)
  if (bytes.includes(0)) throw githubError("NOT_TEXT", `GitHub answered ${status} with bytes that are not text`)
  const text = redact(bytes.toString(), account.token)
  const link = headers.link?.match(/<([^>]+)>;\s*rel="next"/)?.[1]
  const next = link?.startsWith(`${account.api}/`) ? link.slice(account.api.length) : undefined
  const json = /^application\/json\b/.test(headers["content-type"] ?? "") ? parseJson(text) : undefined
  return { status, data: json === undefined ? text || null : json, next }
}

/** Joins two pages of a list, also one that GitHub wraps, as in `{total_count, items}`. */
function join(first: unknown, second: unknown): unknown {
  if (Array.isArray(first)) return first.concat(second ?? [])
  if (!first || typeof first !== "object") return first
  const fields = Object.entries(first).map(([key, value]) => {
    const later = Object(second)[key]
    const isPaged = Array.isArray(value) && !isDeepStrictEqual(value, later) // every page repeats a commit's parents
    return [key, isPaged ? value.concat(later ?? []) : value]
  })
  return Object.fromEntries(fields)
}

/** Reads up to `pages` pages as one. */
export async function read(account: Account, call: Call, pages = 1): Promise<Page> {
  let result = await readPage(account, call)
  for (let count = 1; count < pages && result.next; count++) {
    const page = await readPage(account, { ...call, path: result.next })
    result = { ...page, data: join(result.data, page.data) }
  }
  return result
}
