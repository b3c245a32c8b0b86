// Commands that destroy nothing, but tell the guard what later ones will work on.
import { dirname } from "node:path"
import { forEachName, readArguments, readLeading } from "../arguments.ts"
import { changeDirectory, FRESH, locate, physical, popDirectory, pushDirectory } from "../paths.ts"
import {
  ANYTHING,
  asList,
  isUnknown,
  lookUp,
  type Program,
  type Scope,
  setPositionals,
  UNKNOWN,
  type Value,
} from "../scope.ts"
import { checkPrintedText, checkPrintedVariables, TRACING } from "../secrets.ts"

/** These neither run their arguments nor show what is in the files that they name. */
const INERT = `: true false man whereis type hash alias local readonly stat file du wc touch mkdir chmod chown
  chgrp basename readlink md5sum sha1sum sha256sum shasum ssh-add ssh-copy-id code open`

export function noteTested(files: Value, scope: Scope): void {
  for (const path of files.flatMap((file) => locate(file, scope))) scope.tested.add(physical(path))
}

const cd: Program = (args, scope) => {
  // A variable that may hold one of several folders gives an operand for each.
  const { operands } = readArguments(args)
  const targets = operands.flatMap((target) => (target === "-" ? lookUp(scope, "OLDPWD") : target))
  changeDirectory(targets.length > 0 ? targets : [scope.place.home], scope)
}

/** With no name, these list every variable, and with -p the named ones. */
const listsVariables: Program = (args, scope) => {
  if (args.length === 0 || args.join(" ") === "-p") checkPrintedVariables(scope)
  else if (args[0] === "-p") scope.run(["printenv", ...args.slice(1)], scope)
}

export const BUILTINS: Record<string, Program> = {
  ...forEachName(INERT, () => ANYTHING),
  ...forEachName<Program>("test [", (args, scope) => noteTested(args, scope)),
  ...forEachName("export declare typeset", listsVariables),
  set(args, scope, input) {
    listsVariables(args, scope, input)
    if (args[0] === "--") return setPositionals(args.slice(1), scope)
    if (args.includes("+x")) scope.variables.delete(TRACING)
    if (readArguments(args).has("-x")) scope.variables.set(TRACING, [])
  },

  cd,
  pushd(args, scope, input) {
    pushDirectory(scope)
    cd(args, scope, input)
  },
  popd: (_args, scope) => popDirectory(scope),
  pwd: (_args, scope) => lookUp(scope, "PWD"),

  read(args, scope, input) {
    const names = readLeading(args, "-d -n -p -t -u").rest
    const isKnown = names.length === 1 && input.length > 0
    for (const name of names) scope.variables.set(name, isKnown ? asList(input) : ANYTHING)
  },
  ...forEachName<Program>("mapfile readarray", (args, scope, input) => {
    scope.variables.set(args.at(-1) ?? "MAPFILE", asList(input.length > 0 ? input : ANYTHING))
  }),
  unset(args, scope) {
    for (const name of args) scope.variables.set(name, [""])
  },
  printenv(names, scope) {
    if (names.length === 0) checkPrintedVariables(scope)
    for (const name of names) checkPrintedText(lookUp(scope, name), scope)
  },

  echo(args, scope) {
    checkPrintedText(args, scope)
    return [args.filter((arg) => !/^-[neE]+$/.test(arg)).join(" ")]
  },
  printf(words, scope) {
    checkPrintedText(words, scope)
    const [format = "", ...args] = words
    if (!format.includes("%")) return [format.replace(/\\[n0]/g, "\n")]
    const printsEach = /^%s(\\[n0])?$/.test(format) // %s\n
    return printsEach ? args : ANYTHING
  },
  ls(args) {
    const { operands } = readArguments(args)
    return operands.length > 0 ? operands : ["*"]
  },
  which: (args) => readArguments(args).operands.map((name) => `/usr/bin/${name}`),
  dirname: (args) => args.map((path) => (isUnknown(path) ? UNKNOWN : dirname(path))),
  mktemp: () => [`${FRESH}/new`],
  realpath: (args, scope) => readArguments(args).operands.flatMap((path) => locate(path, scope)),
}
