// Google's operations, as catalog/generate.py wrote them down, with the plugin's own defaults and checks laid over them.
import * as z from "zod"
import classes from "../catalog/classes.json"
import operations from "../catalog/operations.json"
import schemas from "../catalog/schemas.json"

type JsonSchema = z.core.JSONSchema.JSONSchema

export interface Operation {
  class: "read" | "write" | "send" | "share" | "destructive"
  method: string
  /** A `{name}` is filled from `params`, and the first is the call's target. The other parameters are the query. */
  url: string
  summary: string
  required: string[]
  params: Record<string, JsonSchema>
  /** The name of the body's schema. */
  body?: string
  /** The field of the answer that goes on from page to page. */
  list?: string
}

const CATALOG = operations as unknown as Record<string, Omit<Operation, "class">>
const CLASSES: Record<string, string> = classes
const SCHEMAS = schemas as unknown as Record<string, JsonSchema>

/** An operation that Google adds is not offered until it has a class. */
export const OPERATIONS = Object.keys(CATALOG).filter((name) => name in CLASSES)
export const serviceOf = (operation: string) => operation.split(".")[0] as string
export const SERVICES = [...new Set(OPERATIONS.map(serviceOf))]

/** `name` is one of `OPERATIONS`. */
export const operationOf = (name: string) => ({ ...CATALOG[name], class: CLASSES[name] }) as Operation

/** The one operation whose answer is a file's text, not JSON. */
export const EXPORT = "drive.files.export"

const id = z.string().regex(/^[\w-]+$/, "Expected an id, not a name or a link")
// A URL drops a `.` or `..` segment, however it is encoded.
const segment = z.string().refine((text) => !/^\.{0,2}$|\p{Surrogate}/u.test(text), "Expected a name")

/** What stands in for Google's schema of a parameter, in the operations whose names start with the prefix. */
const OVERRIDES: [prefix: string, params: Record<string, z.ZodType>][] = [
  ["drive.", { fileId: id, supportsAllDrives: z.boolean().default(true) }],
  ["drive.", { includeItemsFromAllDrives: z.boolean().default(true) }],
  [EXPORT, { mimeType: z.enum(["text/plain", "text/markdown", "text/csv", "text/html"]) }],
  ["sheets.", { spreadsheetId: id, valueInputOption: z.enum(["RAW", "USER_ENTERED"]).default("RAW") }],
  ["sheets.", { insertDataOption: z.enum(["INSERT_ROWS", "OVERWRITE"]).default("INSERT_ROWS") }],
  ["docs.", { documentId: id }],
  ["slides.", { presentationId: id }],
  ["calendar.events.", { calendarId: segment.default("primary") }],
  ["gmail.", { userId: segment.default("me") }],
]

function paramSchema(operation: string, name: string, googles: JsonSchema): z.ZodType {
  const override = OVERRIDES.find(([prefix, params]) => operation.startsWith(prefix) && name in params)?.[1][name]
  if (override) return override
  const { url, required } = operationOf(operation)
  if (googles.type === "string" && url.includes(`{${name}}`)) return segment.describe(googles.description ?? "")
  const schema = z.fromJSONSchema(googles)
  return required.includes(name) ? schema : schema.optional()
}

export function paramsSchema(operation: string) {
  const shape: Record<string, z.ZodType> = {}
  for (const [name, googles] of Object.entries(operationOf(operation).params)) {
    shape[name] = paramSchema(operation, name, googles)
  }
  return z.strictObject({ ...shape, fields: z.string().optional() })
}

/** Stricter than Google's schema, which takes any value as a cell. */
export const ValueRange = z.strictObject({
  range: z.string().optional(),
  majorDimension: z.enum(["ROWS", "COLUMNS"]).optional(),
  values: z.array(z.array(z.union([z.string(), z.number(), z.boolean(), z.null()]))).min(1),
})

/** The schema of an operation's body with all that it refers to, or nothing if the operation takes none. */
export function bodySchema(operation: string): JsonSchema | undefined {
  const { body } = operationOf(operation)
  if (!body) return undefined
  if (body === "ValueRange") return z.toJSONSchema(ValueRange)
  const $defs: Record<string, JsonSchema> = {}
  const names = new Set([body]) // a set's loop also visits what is added on the way
  for (const name of names) {
    $defs[name] = SCHEMAS[`${serviceOf(operation)}.${name}`] as JsonSchema
    // "#/$defs/GridRange"
    for (const [, other] of JSON.stringify($defs[name]).matchAll(/#\/\$defs\/(\w+)/g)) names.add(other as string)
  }
  return { $ref: `#/$defs/${body}`, $defs }
}
