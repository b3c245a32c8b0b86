import type { PluginModule } from "@opencode-ai/plugin"

declare const plugin: PluginModule
export default plugin
