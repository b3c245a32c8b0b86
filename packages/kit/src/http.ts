import { kitError } from "./errors.ts"

export const MB = 2 ** 20

/** The loopback address that a test puts in a service's place. It gets the credentials, so no other address will do. */
export function standIn(env: NodeJS.ProcessEnv, variable: string): string | undefined {
  const url = env[variable] || undefined
  if (url && !/^http:\/\/127\.0\.0\.1:\d+$/.test(url)) {
    throw kitError("TEST_URL_INVALID", `${variable} must be http://127.0.0.1:<port>`)
  }
  return url
}

/** `fetch` options for a change. Bun sends a PUT or a DELETE again when a reused connection drops, so reuse none. */
export const SEND_ONCE = { keepalive: false } as const

/** Aborts when the caller does, or when the time is up. */
export const deadline = (ms: number, cancelled: AbortSignal) => AbortSignal.any([cancelled, AbortSignal.timeout(ms)])

/** The body, or nothing once its declared or counted length passes `limit`. The rest is not read. */
export async function readAtMost({ body, headers }: Response, limit: number): Promise<Buffer | undefined> {
  if (body && Number(headers.get("content-length")) > limit) return void (await body.cancel())
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of body ?? []) {
    size += chunk.length
    if (size > limit) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

export function redact(text: string, ...secrets: (string | null | undefined)[]): string {
  return secrets.reduce<string>((rest, secret) => (secret ? rest.replaceAll(secret, "[token]") : rest), text)
}

/** Nothing, if the text is not JSON. */
export function parseJson(text: string) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
