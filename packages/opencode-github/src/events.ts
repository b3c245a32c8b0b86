import { defineTool } from "@plugfam/kit"
import * as z from "zod"
import type { Account } from "./account.ts"
import { read } from "./client.ts"

const login = z.string().regex(/^[\w-]+$/, "Expected a login")
// As a refinement, so that zod's long pattern is not sent to the model on every turn.
const time = z
  .string()
  .refine((text) => z.iso.datetime({ offset: true }).safeParse(text).success, "Expected a time with its zone")

const Input = z
  .strictObject({
    repo: z
      .string()
      .regex(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/, "Expected OWNER/REPO")
      .optional()
      .describe("OWNER/REPO"),
    org: login.optional(),
    user: login.optional(),
    since: time.optional().describe("Only events at or after this time, such as 2027-01-01T09:00:00Z"),
    types: z.array(z.string()).min(1).optional().describe("Only these types, such as PushEvent"),
    limit: z.int().min(1).max(300).default(30),
  })
  .refine(({ repo, org, user }) => [repo, org, user].filter(Boolean).length === 1, "Give one of repo, org and user")

interface Subject {
  number?: number
  title?: string
  name?: string
  html_url?: string
}

interface Event {
  id: string
  type: string
  created_at: string
  actor: { login: string }
  repo: { name: string }
  payload: { action?: string; ref?: string; issue?: Subject; pull_request?: Subject; release?: Subject }
}

function summary({ id, type, created_at, actor, repo, payload }: Event) {
  const { number, title, name, html_url } = payload.pull_request ?? payload.issue ?? payload.release ?? {}
  const { action, ref } = payload
  return {
    id,
    type,
    at: created_at,
    actor: actor.login,
    repo: repo.name,
    action,
    ref,
    number,
    title: title ?? name,
    url: html_url,
  }
}

export const eventsTool = (account: Account) =>
  defineTool({
    name: "events_list",
    class: "read",
    description: "List the recent activity of one repository, organization or user, newest first.",
    input: Input,

    async run({ repo, org, user, since, types, limit }, { signal }) {
      const owner = repo ? `repos/${repo}` : org ? `orgs/${org}` : `users/${user}`
      // GitHub keeps 300 events, and not strictly in time order, so all are read before any is dropped.
      const { data } = await read(account, { method: "GET", path: `/${owner}/events?per_page=100`, signal }, 3)
      const from = since ? Date.parse(since) : 0
      const unique = new Map((data as Event[]).map((event) => [event.id, event])) // a new event shifts the pages
      const events = [...unique.values()]
        .filter((event) => Date.parse(event.created_at) >= from && (types?.includes(event.type) ?? true))
        .sort((a, b) => b.created_at.localeCompare(a.created_at))
      return { events: events.slice(0, limit).map(summary), more: events.length > limit }
    },
  })
