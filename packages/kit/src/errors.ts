/** What stops a plugin from loading. Every plugin spreads these into its own table. */
export const LOAD_CODES = {
  HOST_UNSUPPORTED: "Use an OpenCode release in the supported range.",
  OPTIONS_INVALID: "Correct the plugin's options in opencode.json.",
} as const

/** What any tool can refuse with. A plugin with tools spreads these and `RPC_CODES` too. */
export const TOOL_CODES = {
  INPUT_INVALID: "Correct the input and call again.",
  READ_ONLY: "Ask the user to make the change, or to set the plugin's access option to allow it.",
  AGENT_READ_ONLY: "Describe the change, and ask the user to switch to an agent such as build.",
  DECLINED: "Do not try another way. Ask the user what to do instead.",
} as const

/** A plugin that calls a service spreads these too. */
export const HTTP_CODES = {
  TEST_URL_INVALID: "Unset the variable, which is only for tests.",
} as const

/** What a script is refused with. */
export const RPC_CODES = {
  SESSION_UNKNOWN: "Create a session in this project and pass its id.",
  SESSION_AGENT_REQUIRED: "Create the session with an agent that exists, such as build.",
  PERMISSION_DENIED: "Add an allow rule for this call to the session or its agent.",
  CANCELLED: "Check whether a change took effect before you call again.",
} as const

export class CodedError extends Error {
  constructor(
    readonly code: string,
    what: string,
    readonly next: string,
  ) {
    super(`${code}: ${what.replace(/\.?$/, ".")} Next step: ${next}`)
  }
}

/** Makes the error factory for a table of codes and their next steps. An error may bring a step that fits better. */
export function errorFactory<Code extends string>(codes: Record<Code, string>) {
  return (code: Code, what: string, next = codes[code]) => new CodedError(code, what, next)
}

export const kitError = errorFactory({ ...LOAD_CODES, ...TOOL_CODES, ...HTTP_CODES, ...RPC_CODES })
