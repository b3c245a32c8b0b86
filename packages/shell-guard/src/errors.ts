import { errorFactory, LOAD_CODES } from "@plugfam/kit/errors"

export const CODES = {
  ...LOAD_CODES,
  GIT_DISCARDS_WORK: "Set the changes aside with git stash, or ask the user to run the command.",
  GIT_DROPS_REF: "Use a form that checks first, such as branch -d or push --force-with-lease, or ask the user.",
  DELETE_PROTECTED: "Delete only named folders inside the project, or ask the user to run the command.",
  DELETE_UNRESOLVED: "Write the path out in full.",
  SECRET_READ: "Read an example file instead, or ask the user for what you need to know.",
  COMMAND_UNPARSEABLE: "Correct the syntax, quote unusual arguments, or split it into simpler commands.",
  SHELL_MISMATCH: "Set the plugin's shell option to the dialect of OpenCode's shell.",
  SHELL_UNSUPPORTED: "Set shell in opencode.json to a supported shell.",
} as const

export const guardError = errorFactory(CODES)
