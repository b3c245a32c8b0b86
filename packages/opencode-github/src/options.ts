import { accessOption } from "@plugfam/kit"
import * as z from "zod"
import { TOOLSETS } from "./catalog.ts"

export const Options = z.strictObject({
  access: accessOption,
  toolsets: z.array(z.enum(TOOLSETS)).default(["context", "repos", "issues", "pull_requests", "users", "actions"]),
  lockdown: z.boolean().default(false),
  unknownTools: z.enum(["keep", "hide"]).default("keep"),
})
export type Options = z.infer<typeof Options>
