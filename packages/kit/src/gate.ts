import type { Plugin } from "@opencode/plugin"
import type { ToolContext } from "@opencode/plugin/promise/tool"
import { decide, hasBlock, permissionBlock, withBlock } from "./access.ts"
import { kitError } from "./errors.ts"
import { problems } from "./schema.ts"
import { actionOf, type Tool, type Toolbox } from "./tool.ts"

/** Marks a call that a script made, where a model's call names its message. */
export const SCRIPT_MESSAGE = "msg_script"

export type Gate = Awaited<ReturnType<typeof openGate>>

/** Installs the permission block, and returns the one way to run a tool, for models and scripts alike. */
export async function openGate(ctx: Plugin.Context, box: Toolbox) {
  const block = permissionBlock(box)

  await ctx.agent.transform((agents) => {
    for (const { id } of agents.list()) {
      agents.update(id, (agent) => {
        agent.permissions = withBlock(agent.permissions, block)
      })
    }
  })

  /** Who a session runs as, and its rules. Approvals saved with "Always allow" are not among them. */
  async function caller(sessionID: string, runningAgent?: string) {
    const session = await ctx.session.get({ sessionID }).catch(() => {
      throw kitError("SESSION_UNKNOWN", `There is no session ${sessionID}`)
    })
    if (!runningAgent && session.location.directory !== ctx.location.directory) {
      throw kitError("SESSION_UNKNOWN", `Session ${sessionID} belongs to another location`)
    }
    const agent = runningAgent ?? session.agent
    const found = (await ctx.agent.list()).data.find(({ id }) => id === agent)
    if (!found) throw kitError("SESSION_AGENT_REQUIRED", `Session ${sessionID} names no agent of this project`)
    const rules = [...withBlock(found.permissions, block), ...(session.permissions ?? [])]
    return { agent: found.id, rules, guarded: hasBlock(found.permissions, block) }
  }

  await ctx.permission.hook("evaluate", async (request) => {
    // An agent defined in config is made after the transform above, so its calls meet the block here.
    if (box.access !== "all" && request.effect === "allow" && request.action.startsWith(`${box.namespace}_`)) {
      const { rules, guarded } = await caller(request.sessionID, request.agent)
      const effects = guarded ? [] : request.resources.map((resource) => decide(rules, request.action, resource))
      request.effect = (["deny", "ask"] as const).find((effect) => effects.includes(effect)) ?? "allow"
    }
    // No one is there to answer a script's prompt.
    if (request.effect === "ask" && request.source?.messageID === SCRIPT_MESSAGE) request.effect = "deny"
  })

  async function run(tool: Tool, given: unknown, call: ToolContext): Promise<object> {
    const parsed = tool.input.safeParse(given)
    if (!parsed.success) throw kitError("INPUT_INVALID", problems(parsed.error))
    const needs = (await tool.needs?.(parsed.data)) ?? [{ resources: ["*"], changes: tool.class !== "read" }]
    if (box.access === "read-only" && needs.some((need) => need.changes)) {
      throw kitError("READ_ONLY", `This ${actionOf(box, tool)} call is a change, and access is read-only`)
    }
    const { sessionID, agent, messageID, id } = call
    const scriptRules = messageID === SCRIPT_MESSAGE ? (await caller(sessionID)).rules : undefined
    for (const { action = actionOf(box, tool), resources } of needs) {
      const refused = scriptRules && resources.find((resource) => decide(scriptRules, action, resource) !== "allow")
      if (refused) throw kitError("PERMISSION_DENIED", `No rule allows ${action} on ${refused} without asking`)
      const source = { type: "tool", messageID, id } as const
      await ctx.permission.assert({ sessionID, agent, action, resources, save: resources, source })
    }
    // OpenCode refuses a result that holds `undefined`.
    return JSON.parse(JSON.stringify(await tool.run(parsed.data, call)))
  }

  async function unguardedAgents(): Promise<string[]> {
    const agents = (await ctx.agent.list()).data
    return agents.filter((agent) => !hasBlock(agent.permissions, block)).map((agent) => agent.id)
  }

  return { caller, run, unguardedAgents }
}
