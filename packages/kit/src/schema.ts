import * as z from "zod"

const SHOWN = 5 // a wrong table has a problem for every cell

/** The first problems on one line, each after the key that has it. */
export function problems({ issues }: z.ZodError): string {
  const shown = issues
    .slice(0, SHOWN)
    .map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message))
  return shown.join("; ") + (issues.length > SHOWN ? `; and ${issues.length - SHOWN} more` : "")
}

export function jsonSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input" })
  return rest
}

/** Has OpenCode check a value with `enforced`, while the schema still reads as plain JSON Schema. */
export function enforcing(json: object, enforced: z.ZodType): Record<string, unknown> {
  const standard = { ...enforced["~standard"], jsonSchema: { input: () => json, output: () => json } }
  return Object.defineProperty({ ...json }, "~standard", { value: standard })
}
