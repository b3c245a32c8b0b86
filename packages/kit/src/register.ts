import type { Plugin } from "@opencode/plugin"
import * as z from "zod"
import { ACCESS } from "./access.ts"
import { type Gate, openGate } from "./gate.ts"
import { registerToolsRpc } from "./rpc.ts"
import { hostSchema } from "./schema.ts"
import type { Toolbox } from "./tool.ts"

/** Offers the tools to models and to scripts, under the permission block that `access` generates. */
export async function registerTools(ctx: Plugin.Context, box: Toolbox): Promise<Gate> {
  const gate = await openGate(ctx, box)
  await ctx.tool.transform((tools) => {
    const description = `${box.summary} Access is "${box.access}": by default ${ACCESS[box.access].says}.`
    tools.namespace({ name: box.namespace, description })
    for (const tool of box.tools) {
      tools.add({
        name: tool.name,
        description: tool.description,
        input: hostSchema(tool.input, z.unknown()), // the gate checks it, and refuses with a code
        output: { type: "object" },
        options: { namespace: box.namespace },
        async execute(input, call) {
          const output = await gate.run(tool, input, call)
          return { output, content: JSON.stringify(output) }
        },
      })
    }
  })
  await registerToolsRpc(ctx, box, gate)
  return gate
}
