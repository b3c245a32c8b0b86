// Renews tools.json from the `tools/list` of GitHub's hosted MCP server, or of the server whose address is given.
// Usage: GH_TOKEN=… node upstream/record.js [ADDRESS] [FILE]
import { writeFileSync } from "node:fs"
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"

const [address = "https://api.githubcopilot.com/mcp/", file = new URL("tools.json", import.meta.url)] =
  process.argv.slice(2)

const token = process.env.GH_TOKEN?.trim()
if (!token) throw new Error("Set GH_TOKEN. The server lists only the tools that the token may use.")

const headers = { Authorization: `Bearer ${token}`, "X-MCP-Toolsets": "all" }
const client = new Client({ name: "opencode-github-recorder", version: "1" })
await client.connect(new StreamableHTTPClientTransport(new URL(address), { requestInit: { headers } }))
const { tools } = await client.listTools() // It follows every page.
const source = `tools/list of ${address}, version ${client.getServerVersion()?.version}`
await client.close()
if (tools.length === 0) throw new Error("The server lists no tool, so the recording is left as it is.")

// One tool a line, so that a diff shows which ones changed. In MCP, a tool with no hint may write.
const lines = tools.map(({ name, annotations }) =>
  JSON.stringify({ name, annotations: { readOnlyHint: annotations?.readOnlyHint ?? false } }),
)
writeFileSync(file, `{"source":${JSON.stringify(source)},"tools":[\n${lines.sort().join(",\n")}\n]}\n`)
