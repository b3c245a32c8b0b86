export const PLUGIN_ID = "github.platform"

/** The MCP server's name, the Code Mode namespace and the prefix of every permission action. */
export const NAMESPACE = "github"

export const HOST_RANGE = ">=2.2.5 <2.3.0"
export const TESTED_HOSTS: readonly string[] = ["2.2.5"]
