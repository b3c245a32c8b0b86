import * as z from "zod"

/** Every problem on one line, each after the key that has it. */
export function problems(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message)).join("; ")
}

export function jsonSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input" })
  return rest
}

/**
 * A schema for OpenCode that reads as `shown` and is enforced as `enforced`.
 * Left to itself, OpenCode drops an unknown key, so a misspelt one would pass unnoticed.
 */
export function hostSchema(shown: z.ZodType, enforced: z.ZodType): Record<string, unknown> {
  const standard = { ...enforced["~standard"], jsonSchema: shown["~standard"].jsonSchema }
  return Object.defineProperty(jsonSchema(shown), "~standard", { value: standard })
}
