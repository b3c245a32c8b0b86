import { standIn } from "@plugfam/kit"

/** The token and the only addresses that get it. No option sets them, since a cloned project can supply options. */
export interface Account {
  token: string | undefined
  api: string
  uploads: string
  mcp: string
}

export function readAccount(env: NodeJS.ProcessEnv): Account {
  const token = env.GH_TOKEN?.trim() || env.GITHUB_TOKEN?.trim()
  const fake = standIn(env, "OPENCODE_GITHUB_TEST_URL")
  return {
    token: token?.match(/^[!-~]+$/)?.[0], // two lines, or curly quotes, fit in no header
    api: fake ?? "https://api.github.com",
    uploads: fake ?? "https://uploads.github.com",
    mcp: `${fake ?? "https://api.githubcopilot.com"}/mcp/`,
  }
}
