import type * as z from "zod"
import { kitError } from "./errors.ts"
import { problems } from "./schema.ts"

/** The plugin's options with their defaults. Pass a `z.strictObject`, so that a misspelt option is refused. */
export function parseOptions<Options>(schema: z.ZodType<Options>, given: unknown): Options {
  const parsed = schema.safeParse(given ?? {})
  if (!parsed.success) throw kitError("OPTIONS_INVALID", problems(parsed.error))
  return parsed.data
}
