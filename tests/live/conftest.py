import json

import pytest

ACME = """
const TEXT = { type: "object", properties: { text: { type: "string" } }, required: ["text"] }
const greet = (options) => {
  if (options?.refuse) throw new Error("acme: bad options")
  return ({ text }) => `${options?.greeting ?? "hi"} ${text}`
}
export default {
  id: "acme",
  async setup(ctx) {
    const echo = greet(ctx.options)
    await ctx.tool.transform((tools) => tools.add({
      name: "acme_echo", description: "Echo", input: TEXT, options: { codemode: false },
      execute: async (input) => ({ content: echo(input) }),
    }))
    await ctx.command.transform((commands) => commands.add({
      name: "acme-status", description: "Status",
      execute: ({ sessionID }) => ctx.session.synthetic({ sessionID, text: "all well", resume: false }),
    }))
    const methods = { echo: { input: TEXT, output: TEXT, errors: { empty: { type: "object" } } } }
    await ctx.rpc.register({ id: "acme.tools", events: {}, methods }, {
      echo: async (input, call) => (input.text ? { text: echo(input) } : call.error("empty", "no text", { code: 7 })),
    })
  },
  async server(_, options) {
    const echo = greet(options)
    return { tool: { acme_echo: { description: "Echo", args: TEXT.properties, execute: async (args) => echo(args) } } }
  },
}
"""


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """Makes a release tree whose entry is in lib/, a layout that OpenCode 2 skips unless it comes from Git."""

    def make(first="", **manifest):
        tree = tmp_path_factory.mktemp("plugin")
        manifest = {"name": "acme", "version": "1.0.0", "type": "module", "main": "lib/entry.js", **manifest}
        (tree / "package.json").write_text(json.dumps(manifest))
        (tree / "lib").mkdir()
        (tree / "lib/entry.js").write_text(first + ACME)
        return tree

    return make


@pytest.fixture(scope="session")
def acme(plugin):
    return plugin()
