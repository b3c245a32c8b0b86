import { existsSync, readdirSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { minimatch } from "minimatch"
import { readArguments } from "./arguments.ts"
import { guardError } from "./errors.ts"
import { locate, physical, withSlashes } from "./paths.ts"
import type { Scope } from "./scope.ts"

const SECRET_ANYWHERE = [
  /[/*]\.env(\.[^/]+)?$/i,
  /\/id_(rsa|dsa|ecdsa|ed25519)(_sk)?$/i,
  /\/\.ssh(\/(?!(config|known_hosts|authorized_keys)[^/]*$)[^/]+)?$/i,
  /\/(\.netrc|_netrc|\.git-credentials|\.pgpass|\.pypirc|\.vault-token)$/i,
  /\/\.aws(\/credentials|\/sso\/cache(\/.*)?)?$/i,
]
const SECRET_AT_HOME = [
  ".azure",
  ".cargo/credentials.toml",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".config/gcloud",
  ".config/gh/hosts.yml",
  ".docker/config.json",
  ".gnupg",
  ".kube/config",
  ".local/share/opencode/auth.json",
  ".npmrc",
]
const PUBLIC = /\.(example|sample|template|dist|defaults|schema|pub)$/i

const PRINTERS = `. source cat tac nl head tail less more bat batcat strings xxd od hexdump base32 base64 cut sort uniq
  paste rev fold column diff cmp comm iconv tar zip gzip`.split(/\s+/)
const SEARCHERS = "grep egrep fgrep rg ag ack findstr sed awk gawk jq yq".split(" ")
const COPIERS = ["cp", "scp", "rsync"]
const SEARCH_OPTIONS =
  "-e --regexp --expression -f --file -A -B -C -m -t --type -g --glob --include --exclude --exclude-dir"

function isSecret(path: string, home: string): boolean {
  const text = withSlashes(path)
  // `prod.env` is a secret if it is a file. `process.env` is none.
  if (/\.env$/i.test(text) && existsSync(path)) return true
  const atHome = (secret: string) => `${text}/`.startsWith(`${withSlashes(home)}/${secret}/`)
  return !PUBLIC.test(text) && (SECRET_ANYWHERE.some((secret) => secret.test(text)) || SECRET_AT_HOME.some(atHome))
}

/** The files that a pattern in the last part of `path` matches now. */
function matches(path: string): string[] {
  if (!/[*?[]/.test(basename(path))) return []
  const folder = dirname(path).replace(/\*\*$/, "")
  try {
    return minimatch
      .match(readdirSync(folder), basename(path), { nonegate: true, nobrace: true })
      .map((name) => join(folder, name))
  } catch {
    return [] // The command cannot list the folder either.
  }
}

export function checkRead(files: readonly string[], scope: Scope): void {
  const paths = files.flatMap((file) => locate(file, scope)).flatMap((path) => [...matches(path), join(path)])
  const { home } = scope.place
  const secret = paths.find((path) => isSecret(path, home) || isSecret(physical(path), home))
  if (secret) throw guardError("SECRET_READ", `This would read ${basename(secret)}, which holds secrets`)
}

/** The files whose contents a program prints, copies or sends. One that only uses a secret, as ssh does, has none. */
export function filesRead(program: string, args: string[]): string[] {
  if (PRINTERS.includes(program)) return readArguments(args, "--exclude").operands
  if (COPIERS.includes(program)) {
    return readArguments(args, program === "scp" ? "-i -F -o" : "-e --exclude").operands.slice(0, -1)
  }
  if (SEARCHERS.includes(program)) {
    const given = readArguments(args, program.endsWith("q") ? "" : SEARCH_OPTIONS)
    const files = given.operands.slice(given.values("-e --regexp --expression -f --file").length ? 0 : 1)
    return [...files, ...given.values("-f --file -g --glob --include")]
  }
  if (program === "dd") return args.flatMap((arg) => /^if=(.+)/.exec(arg)?.[1] ?? [])
  if (program !== "curl") return []
  const uploads = readArguments(args, "-T --upload-file").values("-T --upload-file")
  return [...uploads, ...args.flatMap((arg) => /(?:^|=|^-d)@(.+)/.exec(arg)?.[1] ?? [])]
}
