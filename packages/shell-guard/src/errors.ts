import { CodedError, errorFactory, LOAD_CODES } from "@plugfam/kit/errors"

/** Each code with its usual next step. A denial whose cause needs another step brings its own. */
export const CODES = {
  ...LOAD_CODES,
  GIT_DISCARDS_WORK: "Set the changes aside with git stash, or ask the user to run the command.",
  GIT_DROPS_REF: "Ask the user to run the command.",
  DELETE_PROTECTED: "Delete only named folders inside the project, or ask the user to run the command.",
  DELETE_UNRESOLVED: "Write the path out in full.",
  DISK_OVERWRITE: "Write to an image file instead, or ask the user to run the command.",
  SECRET_READ: "Leave that file out, or ask the user for what you need to know.",
  SECRET_LOST: "Leave that file in place, or ask the user to run the command.",
  COMMAND_UNRESOLVED: "Print the commands or save them to a file first, and then run them.",
  COMMAND_UNPARSEABLE: "Correct the syntax, quote unusual arguments, or split it into simpler commands.",
  CHECK_TOO_SLOW: "Name a smaller folder, or ask the user to run the command.",
  SHELL_MISMATCH: "Set the plugin's shell option to the dialect of OpenCode's shell.",
  SHELL_UNSUPPORTED: "Set shell in opencode.json to a supported shell.",
} as const

export const guardError = errorFactory(CODES)

/** Checks a text that may be no command at all, so that failing to parse it is no reason to deny. */
export function ifItParses(check: () => void): void {
  try {
    check()
  } catch (error) {
    const isSyntaxError = error instanceof CodedError && error.message.startsWith(SYNTAX_ERROR)
    if (!isSyntaxError) throw error
  }
}

/** Checks a text of which the guard may understand only a part, so that it denies only what is sure to do harm. */
export function ifCertain(check: () => void): void {
  try {
    check()
  } catch (error) {
    const doubt = /^(\w+_UNRESOLVED|COMMAND_UNPARSEABLE|DELETE_PROTECTED: This may)/ // DELETE_UNRESOLVED: …
    if (error instanceof CodedError && !doubt.test(error.message)) throw error
  }
}

const SYNTAX_ERROR = "COMMAND_UNPARSEABLE: This is not valid shell"

export const syntaxError = (cause: string) => guardError("COMMAND_UNPARSEABLE", `This is not valid shell: ${cause}`)
