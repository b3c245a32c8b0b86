import { accessOption } from "@plugfam/kit"
import * as z from "zod"

export const Options = z.strictObject({
  access: accessOption,
  uiActions: z.array(z.enum(["sheets.spreadsheets.values.update"])).default([]),
})
export type Options = z.infer<typeof Options>
