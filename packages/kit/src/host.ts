import satisfies from "semver/functions/satisfies.js"
import { kitError } from "./errors.ts"

export interface Host {
  version: string
  range: string
  tested: boolean
}

/** Refuses an OpenCode outside `range`, an npm range. Prereleases and development builds are outside it. */
export function checkHost(version: string, range: string, testedHosts: readonly string[]): Host {
  if (!satisfies(version, range)) {
    throw kitError("HOST_UNSUPPORTED", `This is OpenCode ${version}, and the plugin supports ${range}`)
  }
  return { version, range, tested: testedHosts.includes(version) }
}
