// A terminal view bundles this file, so it imports types only.
import type { Plugin } from "@opencode/plugin"
import type { Host } from "./host.ts"

/** What every plugin reports. A plugin adds fields of its own, which must be JSON values. */
export interface Status {
  version: string
  host: Host
  state: string
  unguardedAgents: string[]
  nextStep: string
  [field: string]: unknown
}

export const NOTHING_TO_DO = "Nothing to do."

export const statusRpc = (id: string) =>
  ({ id, events: {}, methods: { status: { input: { type: "object" }, output: { type: "object" } } } }) as const

/** One line a field, such as `Unguarded agents: none`. */
export function statusText({ host, nextStep, ...fields }: Status): string {
  const label = (key: string) => key.charAt(0).toUpperCase() + key.slice(1).replace(/[A-Z]/g, " $&").toLowerCase()
  const show = (value: unknown) => (Array.isArray(value) ? value.join(", ") : String(value ?? "")) || "none"
  return [
    ...Object.entries(fields).map(([key, value]) => `${label(key)}: ${show(value)}`),
    `OpenCode: ${host.version} (${host.tested ? "tested" : "untested"}; supported range ${host.range})`,
    `Next step: ${nextStep}`,
  ].join("\n")
}

/** Serves the status as the RPC `<id>/status`, and as a slash command that calls no model. */
export async function registerStatus(ctx: Plugin.Context, id: string, command: string, status: () => Promise<Status>) {
  await ctx.rpc.register(statusRpc(id), { status })
  await ctx.command.transform((commands) =>
    commands.add({
      name: command,
      description: "Show the plugin's state and what to do next",
      async execute({ sessionID }) {
        await ctx.session.synthetic({ sessionID, text: statusText(await status()), resume: false })
      },
    }),
  )
}
