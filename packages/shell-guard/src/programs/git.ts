import { existsSync } from "node:fs"
import { CodedError } from "@plugfam/kit/errors"
import { type Arguments, entry, quote, readArguments, readLeading, wordList } from "../arguments.ts"
import { checkOverwrite, checkRecursiveDelete } from "../deletes.ts"
import { guardError, ifItParses } from "../errors.ts"
import { changeDirectory, isFolder, isPattern, locate } from "../paths.ts"
import { askGit, hasStagedChanges, isMidMerge, modifiedFiles } from "../repository.ts"
import { ANYTHING, childProcess, isUnknown, lookUp, type Program, type Scope, subshell } from "../scope.ts"
import { checkPrint, checkRead } from "../secrets.ts"
import { checkCodeIsKnown } from "./shells.ts"

/** Says what a subcommand would destroy with these arguments, if anything. */
type Rule = (args: Arguments, scope: Scope) => string | false

const forced = (args: Arguments) => args.has("-f --force")
const dryRun = (args: Arguments) => args.has("-n --dry-run")
const action = ({ operands }: Arguments, ...names: string[]) => names.includes(operands[0] ?? "")
const folders = (scope: Scope) => lookUp(scope, "PWD")

/** The variable that is set once the call has staged something, of which Git cannot tell the guard yet. */
const STAGED = "?staged"

const OVERWRITE = "overwrite uncommitted changes"
const DELETE_BRANCH = "delete a branch, merged or not"
const MOVE_BRANCH = "move a branch away from its commits, if it exists"

const DISCARDS_WORK: Record<string, Rule> = {
  reset(args, scope) {
    if (args.has("--hard")) return "discard uncommitted changes"
    return args.has("--merge") && mayLoseStagedWork(scope) && "discard staged changes"
  },
  clean(args, scope) {
    // A setting can make -f needless.
    const asksFirst = args.has("-i --interactive") && !forced(args)
    return !dryRun(args) && !asksFirst && !mayAllBeDeleted(args.operands, scope) && "delete untracked files"
  },
  checkout: (args, scope) => (forced(args) || checksOutFiles(args, scope)) && !picksSide(args, scope) && OVERWRITE,
  restore(args, scope) {
    const writesFiles = args.has("-W --worktree") || !args.has("-S --staged")
    return writesFiles && !picksSide(args, scope) && OVERWRITE
  },
  switch: (args) => args.has("-f --force --discard-changes") && "discard uncommitted changes",
  rm: (args) => forced(args) && !dryRun(args) && !args.has("--cached") && "delete files with uncommitted changes",
  stash: (args) => action(args, "drop", "clear") && "delete stashed changes",
  worktree: (args) => action(args, "remove") && forced(args) && "delete a work tree with its uncommitted changes",
  submodule: (args) => action(args, "update", "deinit") && forced(args) && "discard a submodule's changes",
  "read-tree": (args) => args.has("--reset") && args.has("-u") && !dryRun(args) && OVERWRITE,
  "checkout-index": (args) => forced(args) && !args.has("--prefix") && OVERWRITE,
}

const DROPS_REF: Record<string, Rule> = {
  reset(args, scope) {
    const isOtherCommit = args.operands.some((commit) => commit !== "HEAD")
    return args.has("--merge") && isOtherCommit && !isLeavingMerge(scope) && "drop commits along with their changes"
  },
  push(args) {
    const hasForcedRef = args.operands.some((spec) => /^[+:]./.test(spec)) // +main, :old
    const rewrites = args.has("-f --force --mirror -d --delete --prune") || hasForcedRef
    return rewrites && !dryRun(args) && "overwrite or delete history on the remote"
  },
  branch(args, scope) {
    if (args.has("-D") || (args.has("-d --delete") && forced(args))) return DELETE_BRANCH
    if (args.has("-M -C")) return isOtherBranch(args.operands.at(-1) ?? "", scope) && "replace a branch"
    return forced(args) && MOVE_BRANCH
  },
  checkout: (args) => args.has("-B") && MOVE_BRANCH,
  switch: (args) => args.has("-C --force-create") && MOVE_BRANCH,
  worktree: (args) => args.has("-B") && MOVE_BRANCH,
  tag: (args) => args.has("-d --delete -f --force") && "delete or replace a tag",
  reflog: (args) => action(args, "delete", "drop", "expire") && !dryRun(args) && "erase the way back to lost commits",
  gc: (args) => args.values("--prune").some((age) => age === "now" || age === "all") && "erase lost commits",
  prune: (args) => !dryRun(args) && "erase lost commits",
  "update-ref"(args) {
    const movesBranch = /^(HEAD$|refs\/heads\/)/.test(args.operands[0] ?? "") // refs/heads/main
    return args.has("-d") ? "delete a ref" : movesBranch && MOVE_BRANCH
  },
  fetch(args, scope) {
    const forcedSpecs = args.operands.slice(1).filter((spec) => forced(args) || spec.startsWith("+"))
    const targets = forcedSpecs.flatMap((spec) => spec.split(":").slice(1)) // +main:old
    return targets.some((name) => isOtherBranch(name.replace("refs/heads/", ""), scope)) && "replace a branch"
  },
  "filter-branch": (args) => forced(args) && "rewrite history and drop its backup",
  "filter-repo": (args) => forced(args) && !dryRun(args) && "rewrite history and erase the way back",
}

/** What to do instead, for the subcommands where `git stash` is no help. */
const KEEPS_WORK: Record<string, string> = {
  clean: "List the files with git clean -n and name only generated ones, as in git clean -fdx build, or ask the user.",
  stash: "Leave the entry, since it does no harm, or ask the user to run the command.",
  submodule: "Commit the changes in the submodule and leave out --force, or ask the user to run the command.",
  worktree: "Commit the changes in that work tree and leave out --force, or ask the user to run the command.",
}

/** What to do instead, for the forms that have a twin which checks first. */
function keepsRef(subcommand: string, loss: string, args: Arguments): string | undefined {
  if (subcommand === "reset") return "Use git revert or git reset --soft, or ask the user to run the command."
  if (loss === MOVE_BRANCH) return "Create a branch with a new name, without force, or ask the user to run the command."
  if (loss === DELETE_BRANCH) return "Use git branch -d, which checks first, or ask the user to run the command."
  const isForcedPush = subcommand === "push" && (forced(args) || args.operands.some((spec) => spec.startsWith("+")))
  return isForcedPush ? "Use --force-with-lease, which checks first, or ask the user to run the command." : undefined
}

const GLOBAL_OPTIONS = "-C -c --config-env --git-dir --work-tree --namespace --super-prefix --attr-source"
const VALUED: Record<string, string> = {
  checkout: "-b -B --orphan --conflict",
  clean: "-e --exclude",
  diff: "-S -G",
  log: "-S -G --grep",
  push: "-o --push-option",
  rebase: "-x --exec",
  restore: "-s --source --conflict --pathspec-from-file -U --unified --inter-hunk-context",
  stash: "-m --message",
  switch: "-c -C --create",
  tag: "-m --message",
}
/** With these, one more word can turn a harmless command into a denied one. */
const ONE_WORD_FROM_LOSS = wordList("checkout clean push reflog reset stash switch tag worktree")
/** An alias cannot hide one of Git's own commands, so for the common ones none is looked up. */
const COMMON = wordList("add blame clone commit config grep init ls-files merge pull remote rev-parse show status")
/** Variables that hold a command for Git to run. */
const COMMAND_VARIABLES = wordList("GIT_SSH GIT_SSH_COMMAND GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF")
const REPOSITORY_VARIABLES = wordList("GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE")
const PLAIN_PATH = /^[^:*?[{]+$/ // build/, but not *.py, :/ or a placeholder such as {}
const PATCHED_FILE = /^--- a\/(.+)/gm // --- a/notes.txt
const COMMAND_SETTING = /^\w+\.(sshCommand|editor|pager|external)=(.*)/is // core.editor=vim

/** Whether the guard can look at the repository that the command works on. */
const isInSight = (scope: Scope) => !scope.isElsewhere && folders(scope).every(isFolder)

const isLeavingMerge = (scope: Scope) => isInSight(scope) && folders(scope).every(isMidMerge)

/** `git reset --merge` drops only what is staged. In the middle of a merge, that is the merge, and this the way out. */
function mayLoseStagedWork(scope: Scope): boolean {
  if (!isInSight(scope)) return true
  const isStaged = (folder: string) => scope.variables.has(STAGED) || hasStagedChanges(folder)
  return folders(scope).some((folder) => isStaged(folder) && !isMidMerge(folder))
}

/** Whether `rm -r` would be allowed on these paths. Git's patterns, `*.py` and `:/`, reach further than the shell's. */
function mayAllBeDeleted(paths: string[], scope: Scope): boolean {
  const isPlain = (path: string) => PLAIN_PATH.test(path) && !isUnknown(path)
  if (paths.length === 0 || !paths.every(isPlain) || !isInSight(scope)) return false
  try {
    checkRecursiveDelete(paths, scope)
    return true
  } catch (error) {
    // These two would speak of tracked files, which git clean leaves alone.
    if (error instanceof CodedError && ["DELETE_PROTECTED", "GIT_DISCARDS_WORK"].includes(error.code)) return false
    throw error
  }
}

/** Taking one side of a conflict loses nothing, unless the paths also cover files that are merely changed. */
function picksSide({ has, operands }: Arguments, scope: Scope): boolean {
  return has("--ours --theirs") && folders(scope).every((folder) => modifiedFiles(folder, operands).length === 0)
}

function checksOutFiles({ operands, afterDashes, has }: Arguments, scope: Scope): boolean {
  if (afterDashes.length > 0 || operands.length > 1 || has("--pathspec-from-file --ours --theirs")) return true
  const [name] = operands
  if (!name) return false
  const isPathspec = /^\.|^:|\*/.test(name) // ./src, :/, *.txt
  return isPathspec || (locate(name, scope).some(existsSync) && !isRef(name, scope))
}

/** Where a file and a branch have one name, git takes the branch. */
function isRef(name: string, scope: Scope): boolean {
  const refs = ["heads", "tags", "remotes/*"].map((kind) => `refs/${kind}/${name}`)
  const refsIn = (folder: string) => askGit(folder, ["for-each-ref", "--format=%(refname)", ...refs])
  return folders(scope).every((folder) => refsIn(folder).some((ref) => ref.endsWith(`/${name}`)))
}

function isOtherBranch(name: string, scope: Scope): boolean {
  const listed = folders(scope).flatMap((folder) => askGit(folder, ["branch", "--list", "--no-color", "--", name]))
  return listed.some((line) => !line.startsWith("*"))
}

/** The settings that a command gives Git, by options or by variables, each as `core.editor=vim`. */
function givenSettings(globals: Arguments, scope: Scope): string[] {
  const settings: string[] = []
  for (const [name, [key]] of scope.variables) {
    if (name.startsWith("GIT_CONFIG_KEY_")) settings.push(`${key}=${lookUp(scope, name.replace("KEY", "VALUE"))[0]}`)
  }
  settings.push(...globals.values("-c"))
  for (const setting of globals.values("--config-env")) {
    const [key, variable = ""] = setting.split("=")
    settings.push(`${key}=${lookUp(scope, variable)[0]}`)
  }
  return settings
}

/** Git itself says what an alias stands for, given the config that the command sets. */
function findAlias(name: string, globals: Arguments, scope: Scope): string | undefined {
  if (COMMON.includes(name) || name in DISCARDS_WORK || name in DROPS_REF || name in VALUED) return undefined
  const names = [...scope.variables.keys()].filter((variable) => variable.startsWith("GIT_CONFIG_"))
  const variables = Object.fromEntries(names.map((variable) => [variable, lookUp(scope, variable).join("")]))
  const aliases = givenSettings(globals, scope).filter((setting) => /^alias\./i.test(setting))
  const options = aliases.flatMap((setting) => ["-c", setting])
  const folder = folders(scope).find(existsSync) ?? scope.place.directory
  return askGit(folder, [...options, "config", "--get", `alias.${name}`], variables).join("\n")
}

function checkLosses(subcommand: string, words: string[], args: Arguments, scope: Scope): void {
  const work = entry(DISCARDS_WORK, subcommand)?.(args, scope)
  if (work) throw guardError("GIT_DISCARDS_WORK", `This git ${subcommand} would ${work}`, entry(KEEPS_WORK, subcommand))
  const ref = entry(DROPS_REF, subcommand)?.(args, scope)
  if (ref) throw guardError("GIT_DROPS_REF", `This git ${subcommand} would ${ref}`, keepsRef(subcommand, ref, args))

  if (!scope.isFedBlind) return
  const beforeDashes = words.slice(0, words.length - args.afterDashes.length)
  const hasBlindOption = words.some((word) => word.startsWith("-") && isUnknown(word.split("=")[0] ?? ""))
  const hasBlindWord = ONE_WORD_FROM_LOSS.includes(subcommand) && beforeDashes.some(isUnknown)
  if (isUnknown(subcommand) || hasBlindOption || hasBlindWord) {
    throw guardError("COMMAND_UNRESOLVED", "What this git command does depends on input that the guard cannot see")
  }
}

function checkPrintedFiles(subcommand: string, args: Arguments, scope: Scope): void {
  const showsPatches = subcommand === "log" && args.has("-p --patch")
  const prints = showsPatches || ["show", "diff", "blame", "cat-file"].includes(subcommand)
  if (!prints || args.has("--stat --name-only --name-status --quiet")) return
  const included = args.operands.filter((operand) => !/^:[!^(]/.test(operand)) // :!.env leaves a file out.
  const files = included.map((operand) => operand.replace(/^[^:]*:/, "")) // HEAD:.env
  checkPrint(files, scope)
}

/** The shell commands that this call has Git run. */
function nestedScripts(subcommand: string, words: string[], args: Arguments, scope: Scope): string[] {
  const scripts = COMMAND_VARIABLES.flatMap((name) => scope.variables.get(name) ?? [])
  if (subcommand === "rebase") scripts.push(...args.values("-x --exec"))
  if (subcommand === "bisect" && action(args, "run")) scripts.push(words.slice(1).map(quote).join(" "))
  if (subcommand === "submodule" && action(args, "foreach")) {
    scripts.push(readLeading(words.slice(words.indexOf("foreach") + 1)).rest.join(" "))
  }
  return scripts
}

export const git: Program = (allWords, outer, input) => {
  const globals = readLeading(allWords, GLOBAL_OPTIONS)
  const [subcommand = "", ...words] = globals.rest
  if (outer.isFedBlind) checkCodeIsKnown(globals.values("-c --config-env"))
  const args = readArguments(words, entry(VALUED, subcommand))
  if (args.has("--help") || words[0] === "-h") return ANYTHING
  const scope = subshell(outer)
  for (const folder of globals.values("-C")) changeDirectory([folder], scope)

  const isRedirected =
    globals.has("--git-dir --work-tree") || REPOSITORY_VARIABLES.some((name) => scope.variables.has(name))
  checkLosses(subcommand, words, args, isRedirected ? { ...scope, isElsewhere: true } : scope)
  if (subcommand === "add" || subcommand === "stage") outer.variables.set(STAGED, [])
  checkPrintedFiles(subcommand, args, scope)
  if (subcommand === "grep") scope.run(["grep", ...words.filter((word) => !/^(-r|--recurs)/.test(word))], scope)
  if (subcommand === "add" && forced(args)) checkRead(args.operands, scope)
  if (subcommand === "apply") {
    const patched = [...input.join("\n").matchAll(PATCHED_FILE)].map(([, file = ""]) => file)
    checkOverwrite(patched, scope)
  }
  const configured = givenSettings(globals, scope).flatMap((setting) => COMMAND_SETTING.exec(setting)?.[2] ?? [])
  for (const script of [...configured, ...nestedScripts(subcommand, words, args, scope)]) {
    const child = childProcess(scope)
    // A git in the script would otherwise have the same script judged again, without end.
    for (const name of child.variables.keys()) {
      if (COMMAND_VARIABLES.includes(name) || name.startsWith("GIT_CONFIG_KEY_")) child.variables.delete(name)
    }
    ifItParses(() => scope.script("posix", script, child))
  }

  const alias = findAlias(subcommand, globals, scope)
  if (alias) {
    const options = allWords.slice(0, -globals.rest.length).map(quote)
    const start = alias.startsWith("!") ? [alias.slice(1)] : ["git", ...options, alias]
    scope.script("posix", [...start, ...words.map(quote)].join(" "), subshell(outer))
  }
  if (subcommand === "ls-files" && args.operands.length > 0 && args.operands.every(isPattern)) return args.operands
  const printsProject = words.includes("--show-toplevel") && folders(scope).join() === scope.place.directory
  return printsProject ? [scope.place.project] : ANYTHING
}
