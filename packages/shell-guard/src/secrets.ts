// Which files hold secrets, and the checks on reading them.
import { readFileSync } from "node:fs"
import { basename, join } from "node:path"
import { guardError } from "./errors.ts"
import { entriesBelow, fileInfo, fitsBelow, isFolder, locate, matches, physical, withSlashes } from "./paths.ts"
import { either, isSecretVariable, type Scope, SECRET, UNKNOWN, type Value } from "./scope.ts"

const SECRET_ANYWHERE = [
  /[/*]\.env([._-][^/]+)?$/i, // .env, .env.local
  /\/id_(rsa|dsa|ecdsa|ed25519)([._-][^/]+)?$/i, // id_rsa, id_ed25519_work
  /\/\.ssh(\/(?!(config|known_hosts|authorized_keys)[^/]*$)[^/]+)?$/i, // .ssh, .ssh/deploy
  /\/(\.netrc|_netrc|\.git-credentials|\.pgpass|\.pypirc|\.vault-token)$/i, // .netrc
  /\/\.aws(\/credentials|\/sso\/cache(\/.*)?)?$/i, // .aws, .aws/credentials
  /[^/]\.(key|p12|pfx|ppk|jks|keystore|kdbx)$/i, // master.key
]
const SECRET_AT_HOME = [
  ".azure",
  ".cargo/credentials.toml",
  ".claude.json",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".config/gcloud",
  ".config/gh/hosts.yml",
  ".docker/config.json",
  ".gemini/oauth_creds.json",
  ".gnupg",
  ".kube/config",
  ".local/share/opencode/auth.json",
  ".npmrc",
]
/** Files that are as often public as secret, with what tells a secret one. */
const SECRET_BY_CONTENT: [name: RegExp, content: RegExp][] = [
  [/\.pem$/i, /PRIVATE KEY-----/], // server.pem, but not a certificate
  [/\/\.npmrc$/, /_(authToken|auth|password)\s*=\s*"?[^\s"$]/], // _authToken=abc, but not _authToken=${TOKEN}
  [/[^/]\.env$/i, /^/], // prod.env, but not process.env, which is no file
  [/\/credentials(\.json)?$/i, /secret|private_key|token|password/i], // credentials.json
]
const PUBLIC = /\.(example|sample|template|dist|defaults|schema|pub)$/i // .env.example
const CERTIFICATE = /cert|chain|pub|^ca\b/i // fullchain.pem. The name decides only for a file that is not there yet.
const BACKUP = /(\.(bak|backup|old|orig|save|copy)|~)$/i // .env.bak
const SSH_KEY = /\/(\.ssh|\.ssh\/[^/]+|id_[^/]+)$/ // .ssh/deploy, id_rsa
const ASSIGNED_NAME = /^[ \t]*(?:export +)?(\w+)=/gm // export API_KEY=

/** The variable that is set while the shell prints each command, after `set -x`. */
export const TRACING = "?xtrace"

const LARGEST_SECRET_FILE = 2 ** 20
/** What looks like a secret in an installed package is a published sample. */
const FOLDERS_OF_OTHERS = [".git", "node_modules", "site-packages"]

/** A small file's text, or "" for anything else. */
export function smallText(path: string): string {
  const info = fileInfo(path)
  return info?.isFile() && info.size <= LARGEST_SECRET_FILE ? readFileSync(path, "utf8") : ""
}

export const isEnvFile = (path: string) => basename(path).includes(".env")

export const isBackup = (path: string) => BACKUP.test(path)

function isSecretAtHome(path: string, home: string): boolean {
  if (!path.startsWith(`${home}/.`)) return false
  return SECRET_AT_HOME.some((secret) => `${path}/`.startsWith(`${home}/${secret}/`))
}

export function isSecret(path: string, home: string): boolean {
  const name = withSlashes(path).replace(BACKUP, "").replace(/\/$/, "")
  if (PUBLIC.test(name)) return false
  if (name.endsWith("/.env") && isFolder(path)) return false // A Python environment.
  if (SECRET_ANYWHERE.some((pattern) => pattern.test(name))) return true
  if (isSecretAtHome(name, withSlashes(home))) return true
  if (/\.pem$/i.test(name) && !fileInfo(path)) return !CERTIFICATE.test(basename(name))
  const content = SECRET_BY_CONTENT.find(([pattern]) => pattern.test(name))?.[1]
  return Boolean(content && fileInfo(path)?.isFile() && content.test(smallText(path)))
}

/** The secret files among those that these words name, through patterns and links. */
export function secretsAmong(files: Value, scope: Scope): string[] {
  const { home } = scope.place
  const located = files.filter(Boolean).flatMap((file) => locate(file, scope))
  const paths = located.flatMap((path) => [...matches(path), join(path)])
  return paths.filter((path) => isSecret(path, home) || isSecret(physical(path), home))
}

/** The secret files below a folder, nearest first, less those in the folders that `skips` picks. */
export function secretsBelow(top: string, scope: Scope, skips: (folder: string) => boolean = () => false): string[] {
  const isLeftOut = (folder: string) => FOLDERS_OF_OTHERS.includes(basename(folder)) || skips(folder)
  const secrets: string[] = []
  for (const [path, item] of entriesBelow(top, scope, isLeftOut)) {
    if (item.isFile() && isSecret(path, scope.place.home)) secrets.push(path)
  }
  return secrets
}

/** The secret files, at any depth, among those that find or the like lists. Any other path gives none. */
export function secretsInListing(path: string, scope: Scope): string[] {
  const [folder = "", name] = withSlashes(path).split("/**/") // src/**/*.env
  if (!name) return []
  return secretsBelow(folder, scope).filter((file) => fitsBelow(folder, file, name))
}

/** For a command that shows, copies or sends these files. */
export function checkRead(files: Value, scope: Scope): void {
  const [secret] = secretsAmong(files, scope)
  if (!secret) return
  throw guardError("SECRET_READ", `This would read ${basename(secret)}, which holds secrets`, insteadOfReading(secret))
}

function insteadOfReading(secret: string): string | undefined {
  if (isEnvFile(secret)) return "Leave that file out. For its names, read an example file or use cut -d= -f1."
  if (SSH_KEY.test(withSlashes(secret)))
    return "Use the public key in the .pub file, or give ssh the key's path with -i."
  return undefined
}

/** For a command that only prints these files, which does no harm where its output goes into variables. */
export function checkPrint(files: Value, scope: Scope): void {
  const paths = files.flatMap((file) => locate(file, scope))
  const printed = [...files, ...paths.flatMap((path) => secretsInListing(path, scope))]
  if (scope.captured) scope.captured.push(...secretsAmong(printed, scope))
  else checkRead(printed, scope)
}

/** Marks the variables that these secret files set, so that printing one is denied. */
export function loadSecrets(paths: Value, scope: Scope): void {
  if (scope.variables.has(TRACING)) checkRead(paths, scope)
  for (const path of paths) {
    for (const [, name = ""] of smallText(path).matchAll(ASSIGNED_NAME)) {
      scope.variables.set(name, [UNKNOWN + SECRET])
      scope.exported.add(name)
    }
  }
}

/** For a command that prints these texts. */
export function checkPrintedText(texts: Value, scope: Scope): void {
  const secrets = texts.filter((text) => text.includes(SECRET))
  if (secrets.length === 0) return
  if (!scope.passedOn) {
    const next = 'Print only values that are not secret. To see whether a variable is set, use test -n "$NAME".'
    throw guardError("SECRET_READ", "This would print a value that holds a secret", next)
  }
  scope.passedOn.push(...secrets)
}

/** Checks a command whose output goes to another, as in `echo $TOKEN | gh auth login`. Returns what it passes on. */
export function passOn(scope: Scope, check: (inner: Scope) => Value): Value {
  const passedOn: string[] = []
  const inner = { ...scope, passedOn }
  const printed = check(inner)
  scope.pushed = inner.pushed // pushd > /dev/null
  return passedOn.length > 0 ? either(printed, passedOn) : printed
}

/** The lines with secrets that `env` would print. Each has the real value if it is known, for a grep to be tried on. */
export function secretVariableLines({ variables, place, isElsewhere }: Scope): Value {
  const lines: string[] = []
  for (const [name, texts] of variables) {
    if (texts.some((text) => text.includes(SECRET))) lines.push(`${name}=${UNKNOWN}${SECRET}`)
  }
  if (isElsewhere) return lines // A container or another machine has an environment of its own.
  for (const [name, value] of Object.entries(place.env)) {
    if (!variables.has(name) && isSecretVariable(name, place)) lines.push(`${name}=${value}${SECRET}`)
  }
  return lines
}

export const checkPrintedVariables = (scope: Scope) => checkPrintedText(secretVariableLines(scope), scope)
