import { gwsError } from "./errors.ts"

export const MB = 2 ** 20

export type Send = (url: string | URL | Request, init?: RequestInit) => Promise<Response>

/** The one way out, which follows no redirect. No option can turn it elsewhere, since a cloned project supplies options. */
export function openTransport(env: NodeJS.ProcessEnv): Send {
  const standIn = env.OPENCODE_GWS_TEST_URL
  if (standIn && !/^http:\/\/127\.0\.0\.1:\d+$/.test(standIn)) {
    throw gwsError("TEST_URL_INVALID", "The address for tests must be http://127.0.0.1:<port>")
  }
  return (url, init) =>
    fetch(standIn ? `${standIn}/${String(url).replace("https://", "")}` : url, { ...init, redirect: "manual" })
}

/** The body, or nothing once its declared or counted length passes `limit`. The rest is not read. */
export async function readAtMost(response: Response, limit: number): Promise<Buffer | undefined> {
  if (Number(response.headers.get("content-length")) > limit) return void (await response.body?.cancel())
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of response.body ?? []) {
    size += chunk.length
    if (size > limit) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
