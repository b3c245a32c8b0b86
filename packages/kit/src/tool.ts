import type { ToolContext } from "@opencode/plugin/promise/tool"
import type * as z from "zod"
import type { Access } from "./access.ts"

/** What one call needs permission for. */
export interface Need {
  /** One of OpenCode's own actions, such as `edit`. The default is the tool's. */
  action?: string
  resources: string[]
  /** What makes this change one to ask about at every `access`, such as "This deletes a repository." */
  risk?: string
  /** What the change would do, for the prompt. */
  preview?: string
}

export interface Tool<Input = unknown> {
  /** The RPC method. Its permission action is `<namespace>_<name>`. */
  name: string
  /** Every class but `read` is a change. */
  class: "read" | "write" | "send" | "export" | "destructive"
  description: string
  input: z.ZodType<Input>
  /** For a tool that both reads and changes: the resource patterns that only read. */
  reads?: string[]
  /** Set it if the service ignores letter case in resources. A rule that denies or asks then holds in any case. */
  ignoresCase?: boolean
  /** The default is the tool's action on `*`. */
  needs?(input: Input): Need[]
  /** Runs once the input is valid and the call permitted. Returns a JSON object. */
  run(input: Input, call: ToolContext): Promise<object>
}

export interface Toolbox {
  /** The plugin's id. The RPC is `<id>.tools`. */
  id: string
  namespace: string
  /** Opens the Code Mode namespace text; what `access` decides is added to it. */
  summary: string
  /** As this entry of the config states it. The gate's `access()` gives the one in force. */
  access: Access
  tools: Tool[]
  /** An MCP server's tools. OpenCode offers them to the model itself; here they gain rules and RPC methods. */
  mcp?: {
    tools: Tool[]
    /** What the server says of each tool now, laid over its entry in `describe`. */
    describe(): Promise<(name: string) => object>
  }
}

/** Infers the input's type from its schema. */
export const defineTool = <Input>(tool: Tool<Input>): Tool => tool

export const allTools = (box: Toolbox): Tool[] => [...(box.mcp?.tools ?? []), ...box.tools]

export const actionOf = (box: Toolbox, tool: Tool): string => `${box.namespace}_${tool.name}`
