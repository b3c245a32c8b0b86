// Tools that print a stored secret. Like a secret variable, it may go to another command but not to the model.
import { entry } from "../arguments.ts"
import { guardError } from "../errors.ts"
import { programName } from "../paths.ts"
import { type Scope, SECRET, UNKNOWN, type Value } from "../scope.ts"

/** For each tool, the arguments with which it prints a secret. */
const PRINTS_SECRET: Record<string, RegExp> = {
  // configure get aws_secret_access_key, ecr get-login-password
  aws: /\b(configure (get .*(secret|token)|export-credentials)|get-login-password|get-secret-value)/,
  az: /\b(account get-access-token|keyvault secret show)\b/, // account get-access-token
  gcloud: /\b(print-(access|identity|refresh)-token|secrets versions access)\b/, // auth print-access-token
  gh: /^auth (token|status.* (-t|--show-token))( |$)/, // auth token, auth status -t
  git: /^credential(-\w+ get| fill)$/, // credential fill
  heroku: /^auth:token/, // auth:token
  kubectl: /\bconfig view.* --(raw|flatten)\b/, // config view --raw
  op: /^read (?!.*(-o|--out-file)\b)|--reveal/, // read op://vault/item/password
  pass: /^show (?!.*(-c|--clip)\b)/, // show work/mail
  "secret-tool": /^(lookup|search) /, // lookup service mail
  security: /^find-\w+-password.* -[wg]\b/, // find-generic-password -s mail -w
  vault: /^(kv get|print token)\b/, // kv get secret/app
}

export const CREDENTIAL: Value = [UNKNOWN + SECRET]

export function printsCredential(path: string, args: string[]): boolean {
  const pattern = entry(PRINTS_SECRET, programName(path))
  return pattern !== undefined && !args.includes("--help") && pattern.test(args.join(" "))
}

/** Denies such a command unless its output goes into a pipe or a variable. Returns what it prints. */
export function checkPrintedCredential(path: string, scope: Scope): Value {
  if (!scope.passedOn) {
    const next = "Hand it straight to the command that needs it, with $(…) or a pipe."
    throw guardError("SECRET_READ", `This ${programName(path)} command would print a stored secret`, next)
  }
  scope.passedOn.push(...CREDENTIAL)
  return CREDENTIAL
}
