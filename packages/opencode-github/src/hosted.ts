import { setTimeout as sleep } from "node:timers/promises"
import type { Plugin } from "@opencode/plugin"
import { defineTool, explainDecline, isRefusal, redact, type Tool } from "@plugfam/kit"
import * as z from "zod"
import type { Account } from "./account.ts"
import { READ_TOOLS, WRITE_TOOLS } from "./catalog.ts"
import { NAMESPACE } from "./constants.ts"
import { type Code, githubError } from "./errors.ts"
import type { Options } from "./options.ts"
import { hostedRisk } from "./risks.ts"

const CONNECT_WAIT_MS = 10_000

/** Each state of the server, and the code that a call gets in it for a tool that OpenCode does not list. */
export const STATES = {
  connected: "TOOL_UNAVAILABLE",
  connecting: "CONNECTING",
  sign_in_required: "AUTH_REQUIRED",
  failed: "CONNECTION_FAILED",
  disabled: "DISABLED",
  conflict: "SERVER_CONFLICT",
} as const satisfies Record<string, Code>

const isKnown = (name: string) => READ_TOOLS.includes(name) || WRITE_TOOLS.includes(name)
const inNamespace = (tool: { options?: { namespace?: string } }) => tool.options?.namespace === NAMESPACE

/** Registers GitHub's hosted MCP server. Call it before adding the plugin's own tools, which share its namespace. */
export async function registerHosted(ctx: Plugin.Context, account: Account, options: Options) {
  const readOnly = options.access === "read-only"
  let conflict = false
  let offered: string[] = []

  await ctx.mcp.transform((servers) => {
    conflict = servers.get(NAMESPACE) !== undefined
    if (conflict || !account.token || options.toolsets.length === 0) return
    const headers = {
      Authorization: `Bearer ${account.token}`,
      "X-MCP-Toolsets": options.toolsets.join(","),
      "X-MCP-Readonly": String(readOnly),
      "X-MCP-Lockdown": String(options.lockdown),
    }
    servers.set(NAMESPACE, { type: "remote", url: account.mcp, headers, oauth: false })
  })

  await ctx.tool.transform((editor) => {
    const tools = conflict ? [] : editor.list().filter(inNamespace)
    offered = tools.map((tool) => tool.name)
    for (const { id, name } of tools) {
      // Removed, not only denied: a later rule could allow it again.
      const isHidden = readOnly ? !READ_TOOLS.includes(name) : options.unknownTools === "hide" && !isKnown(name)
      if (isHidden) {
        editor.remove(id)
        continue
      }
      editor.update(id, (tool) => {
        const { execute } = tool
        tool.execute = (input, call) => execute(input, call).catch(explainDecline)
      })
    }
  })

  const clean = <Value>(value: Value): Value => JSON.parse(redact(JSON.stringify(value), account.token))

  await ctx.tool.hook("execute.after", (call) => {
    const isHosted = offered.some((name) => call.tool === `${NAMESPACE}_${name}`)
    // The shell shares OpenCode's environment, so a plain `env` would print the token.
    if (!isHosted && call.tool !== "shell") return
    if (call.status === "completed") call.result = clean(call.result)
    else Object.assign(call.error, { message: clean(call.error.message) })
  })

  async function state(): Promise<keyof typeof STATES> {
    const status = (await ctx.mcp.list()).data.find(({ name }) => name === NAMESPACE)?.status.status
    if (conflict) return "conflict"
    if (!account.token || status === "needs_auth") return "sign_in_required"
    return status === "pending" ? "connecting" : (status ?? "disabled")
  }

  /** A script's call may be what loads the project, so this waits for the connection and the tool list after it. */
  async function listed() {
    const patience = AbortSignal.timeout(CONNECT_WAIT_MS)
    for (;;) {
      const now = await state()
      const tools = now === "connected" ? (await ctx.tool.list()).filter(inNamespace) : []
      const waiting = now === "connecting" || (now === "connected" && offered.length === 0)
      if (!waiting || patience.aborted) return { now, tools: new Map(tools.map((tool) => [tool.name, tool])) }
      await sleep(50)
    }
  }

  const method = (name: string, kind: Tool["class"]) =>
    defineTool({
      name,
      class: kind,
      description: `GitHub's hosted ${name} tool.`,
      input: z.looseObject({}),
      needs: (input) => [{ resources: ["*"], risk: hostedRisk(name, input) }],
      async run(input, call) {
        const { now, tools } = await listed()
        call.signal.throwIfAborted()
        const tool = tools.get(name)
        if (!tool) throw githubError(STATES[now], `${name} is not listed, and the hosted server's state is ${now}`)
        const { output, content = [] } = await tool.execute(input, call).catch((error) => {
          throw isRefusal(error) ? error : githubError("UPSTREAM_ERROR", clean(error.message).slice(0, 500))
        })
        const parts =
          typeof content === "string" ? [content] : content.flatMap((part) => ("text" in part ? part.text : []))
        return clean({ output, text: parts.join("\n") })
      },
    })

  return {
    state,
    unknown: () => offered.filter((name) => !isKnown(name)),
    tools: [...READ_TOOLS.map((name) => method(name, "read")), ...WRITE_TOOLS.map((name) => method(name, "write"))],
    async describe() {
      const { now, tools } = await listed()
      return (name: string) => {
        const tool = tools.get(name)
        if (tool) return { description: tool.description, input: tool.input }
        return { available: false, reason: readOnly && WRITE_TOOLS.includes(name) ? "READ_ONLY" : STATES[now] }
      }
    },
  }
}
