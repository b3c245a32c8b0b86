import { githubError } from "./errors.ts"

/** The token and the only addresses that get it. No option sets them, since a cloned project can supply options. */
export interface Account {
  token: string | undefined
  api: string
  uploads: string
  mcp: string
}

export function readAccount(env: NodeJS.ProcessEnv): Account {
  const token = env.GH_TOKEN?.trim() || env.GITHUB_TOKEN?.trim() || undefined
  const fake = env.OPENCODE_GITHUB_TEST_URL
  if (!fake) {
    return {
      token,
      api: "https://api.github.com",
      uploads: "https://uploads.github.com",
      mcp: "https://api.githubcopilot.com/mcp/",
    }
  }
  if (!/^http:\/\/127\.0\.0\.1:\d+$/.test(fake)) {
    throw githubError("TEST_URL_INVALID", "The address for tests must be http://127.0.0.1:<port>")
  }
  return { token, api: fake, uploads: fake, mcp: `${fake}/mcp/` }
}

export const redact = ({ token }: Account, text: string) => (token ? text.replaceAll(token, "[token]") : text)
