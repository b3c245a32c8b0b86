import { problems } from "@plugfam/kit"
import * as z from "zod"
import { CATALOG, type Operation, type OperationName, ValueRange } from "./catalog.ts"
import { gwsError } from "./errors.ts"

export const OPERATIONS = Object.keys(CATALOG) as OperationName[]

export const operationOf = (name: OperationName): Operation => CATALOG[name]

/** A call that fits its operation, ready to send. */
export interface ApiRequest {
  operation: OperationName
  /** The file, spreadsheet, calendar or mailbox, if the operation names one. */
  target?: string
  url: string
  params: Record<string, unknown>
  body?: z.infer<typeof ValueRange>
}

export function inputOf(name: OperationName) {
  const { params, change } = operationOf(name)
  return z.strictObject({
    operation: z.literal(name),
    params: z.strictObject({ ...params, fields: z.string().optional() }).prefault({}),
    ...(change && { body: ValueRange }),
  })
}

export function prepare(given: { operation: OperationName; params?: unknown; body?: unknown }): ApiRequest {
  const parsed = inputOf(given.operation).safeParse(given)
  if (!parsed.success) throw gwsError("INPUT_INVALID", problems(parsed.error))
  const { operation, params, body } = parsed.data as Omit<ApiRequest, "url">
  const inPath: string[] = []
  const url = new URL(
    operationOf(operation).url.replace(/\{(\w+)\}/g, (_, name) => {
      inPath.push(name)
      return encodeURIComponent(String(params[name]))
    }),
  )
  for (const [name, values] of Object.entries(params)) {
    if (!inPath.includes(name)) for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value))
  }
  return { operation, target: inPath[0] && String(params[inPath[0]]), url: url.href, params, body }
}
