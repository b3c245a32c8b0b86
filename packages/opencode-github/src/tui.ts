import type { Plugin } from "@opencode/plugin/tui"
import { type Status, statusRpc, statusText } from "@plugfam/kit/status"
import { PLUGIN_ID } from "./constants.ts"

export default {
  id: `${PLUGIN_ID}.tui`,
  setup(ctx) {
    async function show() {
      const location = ctx.location ?? ctx.data.location.default()
      const message = await ctx.client
        .rpc(statusRpc(PLUGIN_ID))
        .status({}, { location })
        .then((status) => statusText(status as Status))
        .catch(() => "The plugin did not answer. OpenCode's log says why.")
      void ctx.ui.dialog.alert({ title: "GitHub status", message })
      ctx.ui.dialog.set({ size: "large" })
    }

    ctx.keymap.layer(() => ({
      mode: "global",
      commands: [{ id: "github.status", title: "GitHub status", palette: true, slash: { name: "github" }, run: show }],
    }))
  },
} satisfies Plugin.Definition
