export const PLUGIN_ID = "plugfam.shell-guard"
export const COMMAND_NAME = "shell-guard"

export const HOST_RANGE = ">=1.18.29 <2.0.0 || >=2.1.2 <3.0.0"
export const TESTED_HOSTS: readonly string[] = ["1.18.29", "1.19.5", "2.1.2", "2.2.5"]

export const POSIX_SHELLS: readonly string[] = ["bash", "dash", "ksh", "sh", "zsh"]
export const POWERSHELL_SHELLS: readonly string[] = ["powershell", "pwsh"]
export const DEFAULT_DIALECT = process.platform === "win32" ? "powershell" : "posix"

/** The most characters in a command, or in a word once its variables are filled in. */
export const MAX_LENGTH = 131_072
/** The most words in one call's commands, counting again those that a wrapper or a function runs. */
export const MAX_WORDS = 4000
/** The most passes through the loops of one call. */
export const MAX_PASSES = 1000
/** How long one call's check may spend on loops and on listing folders, and on each question to Git. */
export const MAX_SECONDS = 10
