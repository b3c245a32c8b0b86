import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { type Arguments, entry, readArguments } from "./arguments.ts"
import { guardError } from "./errors.ts"
import { locate } from "./paths.ts"
import { lookUp, type Scope } from "./scope.ts"
import { checkRead } from "./secrets.ts"

/** Says what a subcommand would destroy with these arguments, if anything. */
type Rule = (args: Arguments, scope: Scope) => string | false

const forced = (args: Arguments) => args.has("-f --force")
const dryRun = (args: Arguments) => args.has("-n --dry-run")
const action = ({ operands }: Arguments, ...names: string[]) => names.includes(operands[0] ?? "")
const abort: Rule = (args) => args.has("--abort") && "discard the conflicts resolved so far"

const DISCARDS_WORK: Record<string, Rule> = {
  reset: (args) => args.has("--hard --merge") && "discard uncommitted changes",
  clean: (args) => forced(args) && !dryRun(args) && "delete untracked files",
  checkout: (args, scope) => (forced(args) || checksOutFiles(args, scope)) && "overwrite uncommitted changes",
  restore: (args) => (args.has("-W --worktree") || !args.has("-S --staged")) && "overwrite uncommitted changes",
  switch: (args) => args.has("-f --force --discard-changes") && "discard uncommitted changes",
  rm: (args) => forced(args) && !dryRun(args) && !args.has("--cached") && "delete files with uncommitted changes",
  stash: (args) => action(args, "drop", "clear") && "delete stashed changes",
  worktree: (args) => action(args, "remove") && forced(args) && "delete a work tree with its uncommitted changes",
  merge: abort,
  rebase: abort,
}

const DROPS_REF: Record<string, Rule> = {
  push: (args) =>
    (args.has("-f --force --mirror -d --delete --prune") || args.operands.some((spec) => /^[+:]./.test(spec))) &&
    !dryRun(args) &&
    "overwrite or delete history on the remote",
  branch: (args) => (args.has("-D") || (args.has("-d --delete") && forced(args))) && "delete a branch, merged or not",
  tag: (args) => args.has("-d --delete") && "delete a tag",
  reflog: (args) => action(args, "delete", "drop", "expire") && !dryRun(args) && "erase the way back to lost commits",
  "update-ref": (args) => args.has("-d") && "delete a ref",
}

const VALUED: Record<string, string> = {
  checkout: "-b -B --orphan",
  clean: "-e --exclude",
  merge: "-m --message",
  push: "-o --push-option",
  restore: "-s --source",
  stash: "-m --message",
  switch: "-c -C --create",
  tag: "-m --message",
}

const PRINTS_FILES = ["show", "diff", "blame", "cat-file"]

function checksOutFiles({ operands, afterDashes, has }: Arguments, scope: Scope): boolean {
  if (afterDashes.length > 0 || operands.length > 1 || has("--pathspec-from-file --ours --theirs")) return true
  const [name] = operands
  if (!name) return false
  return /^\.|^:|\*/.test(name) || (locate(name, scope).some(existsSync) && !isRef(name, scope))
}

/** Where a file and a branch have one name, git takes the branch. */
function isRef(name: string, scope: Scope): boolean {
  const refs = ["heads", "tags", "remotes/*"].map((kind) => `refs/${kind}/${name}`)
  return lookUp(scope, "PWD").every((cwd) => {
    const { stdout } = spawnSync("git", ["for-each-ref", "--format=%(refname)", ...refs], { cwd, timeout: 2000 })
    return `${stdout}`.includes(`/${name}\n`)
  })
}

export function checkGit([subcommand = "", ...words]: string[], scope: Scope): void {
  const args = readArguments(words, entry(VALUED, subcommand))
  if (args.has("--help") || words[0] === "-h") return
  const work = entry(DISCARDS_WORK, subcommand)?.(args, scope)
  if (work) throw guardError("GIT_DISCARDS_WORK", `This git ${subcommand} would ${work}`)
  const ref = entry(DROPS_REF, subcommand)?.(args, scope)
  if (ref) throw guardError("GIT_DROPS_REF", `This git ${subcommand} would ${ref}`)

  if (PRINTS_FILES.includes(subcommand)) {
    const files = args.operands.filter((operand) => !/^:[!^(]/.test(operand)) // Those leave a file out.
    checkRead(
      files.map((file) => file.replace(/^[^:]*:/, "")),
      scope,
    )
  }
  if (subcommand === "submodule" && action(args, "foreach")) {
    const command = readArguments(words.slice(words.indexOf("foreach") + 1)).rest
    scope.script("posix", command.join(" "), scope)
  }
}
