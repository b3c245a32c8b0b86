import type { Plugin } from "@opencode/plugin"

declare const plugin: Plugin.Plugin
export default plugin
