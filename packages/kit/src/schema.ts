import * as z from "zod"

/** Every problem on one line, each after the key that has it. */
export function problems(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message)).join("; ")
}

export function jsonSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input" })
  return rest
}

/** Has OpenCode check a value with `enforced`, while the schema still reads as plain JSON Schema. */
export function enforcing(json: Record<string, unknown>, enforced: z.ZodType): Record<string, unknown> {
  const standard = { ...enforced["~standard"], jsonSchema: { input: () => json, output: () => json } }
  return Object.defineProperty({ ...json }, "~standard", { value: standard })
}

/** An RPC's input schema. Left to itself, OpenCode drops an unknown key, so a misspelt one would pass unnoticed. */
export const hostSchema = (shown: z.ZodType, enforced: z.ZodType) => enforcing(jsonSchema(shown), enforced)
