import type { Plugin } from "@opencode/plugin"
import type { PermissionEvaluation } from "@opencode/plugin/promise/permission"
import type { ToolContext } from "@opencode/plugin/promise/tool"
import { hasBlock, permissionBlock, withBlock } from "./access.ts"
import { strictestAccess } from "./entries.ts"
import { kitError } from "./errors.ts"
import {
  type Caller,
  changedResources,
  effectOf,
  ignoresCase,
  mustAsk,
  type Request,
  refusalOf,
  riskAction,
} from "./limits.ts"
import { problems } from "./schema.ts"
import { actionOf, type Tool, type Toolbox } from "./tool.ts"

/** Marks a call that a script made, where a model's call names its message. */
export const SCRIPT_MESSAGE = "msg_script"

const PLAN_AGENT = "plan"

export type Gate = Awaited<ReturnType<typeof openGate>>

/** OpenCode's error for a declined prompt has no message, so a model would learn nothing from it. */
export function explainDecline(error: unknown): never {
  if (Object(error)._tag === "Permission.DeclinedError") throw kitError("DECLINED", "The user declined this call")
  throw error
}

/** Installs the permission block, and returns the one way to run a tool, for models and scripts alike. */
export async function openGate(ctx: Plugin.Context, box: Toolbox) {
  const block = permissionBlock(box)
  const access = () => strictestAccess(ctx, box.id, box.access)

  await ctx.agent.transform((agents) => {
    for (const { id } of agents.list()) {
      agents.update(id, (agent) => {
        agent.permissions = withBlock(agent.permissions, block)
      })
    }
  })

  async function worksForPlan(parentID: string | undefined): Promise<boolean> {
    if (!parentID) return false
    const parent = await ctx.session.get({ sessionID: parentID })
    return parent.agent === PLAN_AGENT || worksForPlan(parent.parentID)
  }

  /** Who a session runs as. Only a model's call knows its running agent. */
  async function caller(sessionID: string, runningAgent?: string): Promise<Caller> {
    const session = await ctx.session.get({ sessionID }).catch(() => {
      throw kitError("SESSION_UNKNOWN", `There is no session ${sessionID}`)
    })
    if (!runningAgent && session.location.directory !== ctx.location.directory) {
      throw kitError("SESSION_UNKNOWN", `Session ${sessionID} belongs to another location`)
    }
    const agentId = runningAgent ?? session.agent
    const agent = (await ctx.agent.list()).data.find(({ id }) => id === agentId)
    if (!agent) throw kitError("SESSION_AGENT_REQUIRED", `Session ${sessionID} names no agent of this project`)
    return {
      agent: agent.id,
      rules: [...agent.permissions, ...(session.permissions ?? [])],
      access: await access(),
      isPlanning: agent.id === PLAN_AGENT || (await worksForPlan(session.parentID)),
    }
  }

  /** `run` puts a need's details into the metadata. For an MCP tool, OpenCode asks by itself and puts the input there. */
  function requestOf({ action, resources, metadata }: PermissionEvaluation): Request {
    const { risk, preview, input } = (metadata ?? {}) as { risk?: string; preview?: string; input?: object }
    const hosted = box.mcp?.tools.find((tool) => actionOf(box, tool) === action)
    if (hosted && input) return { ...hosted.needs?.(input)[0], action, resources: [...resources] }
    return { action, resources: [...resources], risk, preview }
  }

  await ctx.permission.hook("evaluate", async (evaluation) => {
    const request = requestOf(evaluation)
    const hasLimits = changedResources(box, request).length > 0 || ignoresCase(box, request)
    if (hasLimits && evaluation.effect !== "deny") {
      const who = await caller(evaluation.sessionID, evaluation.agent)
      const refusal = refusalOf(box, who, request)
      if (refusal) evaluation.effect = "deny"
      else if (mustAsk(box, who, request)) evaluation.effect = "ask"
      const prompt = [request.risk, request.preview].filter(Boolean).join("\n")
      evaluation.message = refusal?.message || prompt || evaluation.message
    }
    // No one is there to answer a script's prompt.
    if (evaluation.effect === "ask" && evaluation.source?.messageID === SCRIPT_MESSAGE) evaluation.effect = "deny"
  })

  function requireAllowRule(who: Caller, request: Request): void {
    if (effectOf(box, who, request) === "allow") return
    const what = `No rule allows ${request.action} on ${request.resources.join(" and ")} without asking`
    const advice = request.risk ? `. ${request.risk} So it also needs an allow rule for ${riskAction(box)}` : ""
    throw kitError("PERMISSION_DENIED", what + advice)
  }

  async function askOpenCode(who: Caller, request: Request, { sessionID, agent, messageID, id }: ToolContext) {
    const { action, resources, risk, preview } = request
    // "Always allow" is offered only where it would hold, and for this call alone: a saved `*` or `?` is a wildcard.
    const canSave = !mustAsk(box, who, request) && !resources.some((resource) => /[*?]/.test(resource))
    const save = canSave ? resources : []
    const source = { type: "tool", messageID, id } as const
    await ctx.permission
      .assert({ sessionID, agent, action, resources, save, source, metadata: { risk, preview } })
      .catch(explainDecline)
  }

  async function run(tool: Tool, given: unknown, call: ToolContext): Promise<object> {
    const parsed = tool.input.safeParse(given)
    if (!parsed.success) throw kitError("INPUT_INVALID", problems(parsed.error))
    const needs = tool.needs?.(parsed.data) ?? [{ resources: ["*"] }]
    const who = await caller(call.sessionID, call.agent)
    const requests = needs.map((need) => ({ action: actionOf(box, tool), ...need }))
    for (const request of requests) {
      const refusal = refusalOf(box, who, request)
      if (refusal) throw refusal
    }
    for (const request of requests) {
      if (call.messageID === SCRIPT_MESSAGE) requireAllowRule(who, request)
      await askOpenCode(who, request, call)
    }
    // OpenCode refuses a result that holds `undefined`.
    return JSON.parse(JSON.stringify(await tool.run(parsed.data, call)))
  }

  async function unguardedAgents(): Promise<string[]> {
    const agents = (await ctx.agent.list()).data
    return agents.filter((agent) => !hasBlock(agent.permissions, block)).map((agent) => agent.id)
  }

  return { access, caller, run, unguardedAgents }
}
