export const PLUGIN_ID = "google-workspace.gws"

/** The Code Mode namespace and the prefix of every permission action. */
export const NAMESPACE = "gws"

export const HOST_RANGE = ">=2.2.5 <2.3.0"
export const TESTED_HOSTS: readonly string[] = ["2.2.5"]
