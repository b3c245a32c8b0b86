// What holds beyond OpenCode's reading of the permission rules. A limit can only make its verdict stricter.
import {
  type Access,
  decide,
  type Effect,
  lastMatch,
  matches,
  permissionBlock,
  type Rule,
  withoutBlock,
} from "./access.ts"
import { type CodedError, kitError, TOOL_CODES } from "./errors.ts"
import { actionOf, allTools, type Need, type Toolbox } from "./tool.ts"

export interface Caller {
  agent: string
  /** The agent's rules, then the session's. Approvals saved with "Always allow" are not among them. */
  rules: Rule[]
  /** The strictest that any config file states. */
  access: Access
  /** Whether this is the Plan agent, or a subagent that works for it. */
  isPlanning: boolean
}

/** A need with its action filled in. */
export type Request = Need & { action: string }

const findTool = (box: Toolbox, action: string) => allTools(box).find((tool) => actionOf(box, tool) === action)

export const ignoresCase = (box: Toolbox, { action }: Request) => findTool(box, action)?.ignoresCase === true

/** The effects that OpenCode misses because a rule names `/repos/Acme/app` and the request `/repos/acme/App`. */
function effectsInOtherCase(box: Toolbox, { rules }: Caller, request: Request): Effect[] {
  if (!ignoresCase(box, request)) return []
  const lowerCaseRules = rules.map((rule) => ({ ...rule, resource: rule.resource.toLowerCase() }))
  return request.resources.flatMap((resource) => {
    const effect = decide(lowerCaseRules, request.action, resource.toLowerCase())
    return effect === decide(rules, request.action, resource) ? [] : [effect]
  })
}

/** The resources of a request that change something. All do, for a tool that the plugin does not know. */
export function changedResources(box: Toolbox, { action, resources }: Request): string[] {
  if (!action.startsWith(`${box.namespace}_`)) return []
  const tool = findTool(box, action)
  if (tool?.class === "read") return []
  return resources.filter((resource) => !tool?.reads?.some((pattern) => matches(pattern, resource)))
}

/** Why this caller may not make the request at all, if that is so. */
export function refusalOf(box: Toolbox, caller: Caller, request: Request): CodedError | undefined {
  if (effectsInOtherCase(box, caller, request).includes("deny")) {
    const what = `A rule denies ${request.action} on ${request.resources.join(" and ")}, in any letter case`
    return kitError("PERMISSION_DENIED", what, TOOL_CODES.DECLINED)
  }
  if (changedResources(box, request).length === 0) return undefined
  const what = `This ${request.action} call is a change`
  if (caller.access === "read-only") return kitError("READ_ONLY", `${what}, and access is read-only`)
  if (caller.isPlanning) return kitError("AGENT_READ_ONLY", `${what}, and the Plan agent only reads`)
  return undefined
}

/** The action of the one kind of rule that lets a risky change run unasked. No wildcard stands for it. */
export const riskAction = (box: Toolbox) => `risky_${box.namespace}`

/** Whether the user must be asked, even if OpenCode would allow the request. */
export function mustAsk(box: Toolbox, caller: Caller, request: Request): boolean {
  if (effectsInOtherCase(box, caller, request).includes("ask")) return true
  const { rules, access } = caller
  const waivers = rules.filter((rule) => rule.action === riskAction(box))
  const isWaived = (resource: string) => decide(waivers, riskAction(box), resource) === "allow"
  const changed = changedResources(box, request)
  if (request.risk && !changed.every(isWaived)) return true
  if (access !== "ask-changes") return false

  // A rule that allows everything says less about this plugin than its own `access` does.
  const usersRules = withoutBlock(rules, permissionBlock(box))
  return changed.some((resource) => {
    const namesPlugin = lastMatch(usersRules, request.action, resource)?.action.startsWith(box.namespace)
    return !namesPlugin && decide(rules, request.action, resource) === "allow"
  })
}

/** What the rules and the limits decide together. */
export function effectOf(box: Toolbox, caller: Caller, request: Request): Effect {
  const effects = request.resources.map((resource) => decide(caller.rules, request.action, resource))
  if (effects.includes("deny") || refusalOf(box, caller, request)) return "deny"
  return effects.includes("ask") || mustAsk(box, caller, request) ? "ask" : "allow"
}
