import { request } from "@octokit/request"
import { version } from "../package.json"
import { type Account, redact } from "./account.ts"
import { githubError } from "./errors.ts"

export const MB = 2 ** 20
const PAGE_LIMIT = 5 * MB
const TIMEOUT_MS = 120_000

export interface Call {
  method: string
  /** Starts with one slash; may hold a query. */
  path: string
  /** Bytes go to GitHub's upload address, anything else to the API as JSON. */
  body?: unknown
  accept?: string
  signal?: AbortSignal
}

/** Sends one request and reads at most `limit` bytes. `fetch` drops the token on a redirect to another origin. */
export async function send(account: Account, { method, path, body, accept, signal }: Call, limit: number) {
  if (!account.token) throw githubError("AUTH_REQUIRED", "OpenCode's environment holds no GitHub token")
  const upload = body instanceof Uint8Array
  const chunks: Uint8Array[] = []
  let size = 0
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
        signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
      },
    })
    for await (const chunk of data || []) {
      size += chunk.length
      if (size > limit) break
      chunks.push(chunk)
    }
    if (size <= limit) return { status, headers, bytes: Buffer.concat(chunks) }
  } catch (error) {
    throw explain(account, error as Failure)
  }
  throw githubError("TOO_LARGE", `GitHub's answer is over ${limit / MB} MB`)
}

type Failure = Error & { response?: { status: number; headers: Record<string, string | undefined> } }

function explain(account: Account, { message, response }: Failure) {
  const said = redact(account, message).slice(0, 500)
  if (!response) return githubError("CONNECTION_FAILED", `No answer came, though GitHub may have acted: ${said}`)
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

export interface Page {
  status: number
  data: unknown
  /** The path of the page that follows. */
  next?: string
}

async function readPage(account: Account, call: Call): Promise<Page> {
  const { status, headers, bytes } = await send(account, call, PAGE_LIMIT)
  if (bytes.includes(0)) throw githubError("NOT_TEXT", `GitHub answered with ${bytes.length} bytes that are not text`)
  const text = redact(account, bytes.toString())
  const link = headers.link?.match(/<([^>]+)>;\s*rel="next"/)?.[1]
  const next = link?.startsWith(`${account.api}/`) ? link.slice(account.api.length) : undefined
  return { status, data: decode(text, headers["content-type"]), next }
}

function decode(text: string, type = ""): unknown {
  try {
    return /^application\/json\b/.test(type) ? JSON.parse(text) : text || null
  } catch {
    return text || null // a HEAD answer is typed JSON and is empty
  }
}

/** Joins two pages of a list, also one that GitHub wraps, as in `{total_count, items}`. */
function join(first: unknown, second: unknown): unknown {
  if (Array.isArray(first)) return first.concat(second ?? [])
  if (!first || typeof first !== "object") return first
  const later = Object(second)
  return Object.fromEntries(Object.entries(first).map(([key, value]) => [key, join(value, later[key])]))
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
