import { readdirSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import type { Plugin, Skill } from "@opencode/plugin"

/** Registers each `skills/<id>/SKILL.md` of the plugin. Its front matter holds a one-line `description`. */
export async function registerSkills(ctx: Plugin.Context): Promise<void> {
  const folder = new URL("../skills/", import.meta.url) // this code runs from the plugin's dist/
  const ids = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []))
  const skills = ids.map((id) => {
    const path = fileURLToPath(new URL(`${id}/SKILL.md`, folder))
    const [, front = "", ...body] = readFileSync(path, "utf8").split(/^\uFEFF?---$/m)
    const description = front.match(/^description:(.*)/m)?.[1]?.trim()
    return { id, name: id, description, path, content: body.join("---").trim() } as Skill.Info
  })
  await ctx.skill.transform((editor) => {
    for (const skill of skills) editor.add(skill)
  })
}
