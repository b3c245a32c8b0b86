import { unescape as percentDecode } from "node:querystring"
import { defineTool, type Need, parseJson } from "@plugfam/kit"
import * as z from "zod"
import type { Account } from "./account.ts"
import { type Call, read, readGraphql, send } from "./client.ts"
import { githubError } from "./errors.ts"
import { FILE_LIMIT, inProject, load, save } from "./files.ts"
import { readDocument } from "./graphql.ts"
import { mutationRisk, restRisk } from "./risks.ts"

const text = (meaning: string) => z.string().min(1).optional().describe(meaning)

const Input = z.strictObject({
  method: z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]).optional().describe("The default is GET"),
  path: text("A REST path, such as /repos/OWNER/REPO/issues"),
  query: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  body: z.unknown().optional().describe("Sent as JSON"),
  accept: text("A media type, such as application/vnd.github.diff"),
  pages: z.int().min(1).max(10).optional().describe("How many pages of a GET to join. The default is 1"),
  download: text("Save a GET's answer as this new file in the project"),
  upload: text("POST this project file to a release's assets path, with query.name"),
  graphql: text("A GraphQL document, in place of path"),
  variables: z.record(z.string(), z.unknown()).optional().describe("The GraphQL document's variables"),
})
type Input = z.infer<typeof Input>

const invalid = (what: string) => githubError("INPUT_INVALID", what)

/** Refuses an input that a call of this form would otherwise ignore. */
function takesOnly(input: Input, form: string, keys: string[]): void {
  const extra = Object.keys(input).filter((key) => !keys.includes(key))
  if (extra.length) throw invalid(`${form} does not take ${extra.join(" or ")}`)
}

/** A request, and the permission that it needs. */
type Planned = Omit<Call, "signal"> & { need: Need }

/** Models often write a body as JSON text. Sent as a string, it would reach GitHub with none of its fields. */
function bodyOf({ body }: Input): unknown {
  // '{"title": "Bug"}', ' ["bug"]'
  if (typeof body !== "string" || !/^\s*[[{]/.test(body)) return body
  const parsed = parseJson(body)
  if (parsed === undefined) throw invalid("body is text that does not parse as JSON. Pass an object")
  return parsed
}

function planGraphql(graphql: string, variables: Input["variables"]): Planned {
  const { onlyQueries, mutations } = readDocument(graphql)
  const call = { method: "POST", path: "/graphql", body: { query: graphql, variables }, changes: !onlyQueries }
  if (onlyQueries) return { ...call, need: { resources: ["QUERY /graphql"] } }
  // Each mutation is a resource of its own, so that approving one approves no other.
  const resources = ["POST /graphql", ...mutations.map((name) => `MUTATION ${name}`)]
  return { ...call, need: { resources, risk: mutationRisk(mutations) } }
}

function plan(input: Input): Planned {
  const { method = "GET", path, graphql, variables, download, upload } = input
  if (graphql) {
    takesOnly(input, "A GraphQL call", ["graphql", "variables"])
    return planGraphql(graphql, variables)
  }
  if (!path) throw invalid("Give path or graphql")
  const changes = method !== "GET" && method !== "HEAD"
  const common = ["method", "path", "query", "accept"]
  if (method === "GET" && download) takesOnly(input, "A download", [...common, "download"])
  else if (method === "POST" && upload) takesOnly(input, "An upload", [...common, "upload"])
  else takesOnly(input, `A ${method}`, [...common, changes ? "body" : "pages"])

  // What the rules judge must be what GitHub gets, so nothing that a URL parser would fold or cut may pass.
  const [route = "", ...search] = path.split("?")
  const decoded = percentDecode(route)
  if (!/^\/[^#\p{Cc}]*$/u.test(path) || /\/\/|\\|\/\.\.?(\/|$)| $/.test(decoded)) {
    throw invalid("path must be a plain API path, such as /repos/OWNER/REPO")
  }
  if (upload && !/^\/repos\/[^/]+\/[^/]+\/releases\/\d+\/assets$/.test(route)) {
    throw invalid("An upload's path is /repos/OWNER/REPO/releases/ID/assets")
  }
  // "/graphql", "/api/GraphQL/"
  if (changes && /^(\/api)?\/graphql\b/i.test(decoded))
    throw invalid("Give a GraphQL document as graphql, with no path")
  const { accept } = input
  const body = bodyOf(input)
  if (accept && /[^ -~]/.test(accept)) throw invalid("accept must be a media type")
  const query = new URLSearchParams(search.join("?"))
  for (const [key, value] of Object.entries(input.query ?? {})) query.set(key, String(value))
  const address = query.size ? `${route}?${query}` : route
  const risk = changes ? restRisk(method, decoded, [...query, ...Object.entries(Object(body))]) : undefined
  return { method, path: address, body, accept, changes, need: { resources: [`${method} ${decoded}`], risk } }
}

export const apiTool = (account: Account, root: string) =>
  defineTool({
    name: "api",
    class: "write",
    description: "Call GitHub's REST or GraphQL API. Returns {status, data, next}; next is the following page's path.",
    input: Input,
    reads: ["GET *", "HEAD *", "QUERY /graphql"],
    ignoresCase: true,

    needs(input) {
      const needs = [plan(input).need]
      if (input.upload) needs.push({ action: "read", resources: [inProject(root, input.upload)] })
      if (input.download) {
        const file = inProject(root, input.download)
        needs.push({ resources: [`DOWNLOAD ${file}`] }, { action: "edit", resources: [file] })
      }
      return needs
    },

    async run(input, { signal }) {
      const call = { ...plan(input), signal }
      if (input.download) {
        const { status, bytes } = await send(account, call, FILE_LIMIT)
        if (account.token && bytes.includes(account.token)) {
          throw githubError("FILE_REFUSED", "The answer holds the token, so it was not saved")
        }
        await save(root, input.download, bytes)
        return { status, file: input.download, bytes: bytes.length }
      }
      if (input.upload) call.body = await load(root, input.upload)
      return input.graphql ? readGraphql(account, call) : read(account, call, input.pages)
    },
  })
