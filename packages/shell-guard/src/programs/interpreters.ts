// Programs that take code in another language on their command line or their input.
import { forEachName, readArguments, readLeading } from "../arguments.ts"
import { ifCertain } from "../errors.ts"
import { checkCode } from "../inline-code/calls.ts"
import { writtenText } from "../paths.ts"
import { ANYTHING, isUnknown, type Program, subshell } from "../scope.ts"
import { checkPrint, checkPrintedText, checkRead, loadSecrets, secretsAmong } from "../secrets.ts"
import { checkCodeIsKnown } from "./shells.ts"

interface Interpreter {
  /** The options whose value is code, and the others that take a value. */
  codeOptions: string
  valued: string
  /** Whether a text in backticks is a shell command. */
  runsBackticks?: boolean
}

function interpreter({ codeOptions, valued, runsBackticks = false }: Interpreter): Program {
  return (args, outer, input) => {
    const scope = subshell(outer)
    // Node takes -p both with code and before -e.
    const words = args.map((arg) => (arg === "-pe" && codeOptions.includes("-p") ? "-e" : arg))
    const { rest, values, has } = readLeading(words, `${codeOptions} ${valued}`)
    const options = words.slice(0, words.length - rest.length)
    if (scope.isFedBlind && options.some(isUnknown)) checkCodeIsKnown(ANYTHING)
    loadSecrets(secretsAmong(values("--env-file"), scope), scope)
    const check = (source: string, args: string[]) => checkCode(source, scope, { args, runsBackticks })
    const sources = values(codeOptions)
    if (codeOptions.includes("-p")) sources.push(...values("-p --print").map((source) => `log(${source})`))
    const [module] = values("-m")
    if (sources.length > 0) {
      check(sources.join("\n"), rest)
      if (!has("-i")) checkPrint(readArguments(rest).operands, scope)
    } else if (module) {
      scope.run([module, ...args.slice(args.indexOf(module) + 1)], scope, input)
    } else if ((rest[0] ?? "-") === "-") {
      if (!has("--version -V -v")) checkCodeIsKnown(input)
      for (const source of input) check(source, rest.slice(1))
    } else if (rest[0] === "eval") {
      check(rest.slice(1).join("\n"), [])
    } else if (!has("--check -c -l")) {
      checkRead(rest.slice(0, 1), scope) // A syntax error quotes the line.
      // A file that this very command wrote is inline code by another road.
      ifCertain(() => check(writtenText(rest[0] ?? "", scope).join("\n"), rest.slice(1)))
      // A script, or a subcommand such as `bun x`, is a program like any other.
      scope.run(rest, scope, input)
    }
  }
}

const awk: Program = (args, scope, input) => {
  checkPrintedText(input, scope)
  const { operands, values } = readArguments(args, "-F -v -f --file -e --source")
  const sources = values("-e --source")
  const hasProgram = sources.length > 0 || values("-f --file").length > 0
  if (!hasProgram) sources.push(operands.shift() ?? "")
  if (scope.isFedBlind) checkCodeIsKnown([...sources, ...values("-f --file")])
  checkPrint([...operands, ...values("-f --file")], scope)
  for (const source of sources) {
    // These become calls: getline < "file", "command" | getline, print | "command", print > "file".
    const calls = source
      .replace(/getline[\w ]*<\s*("[^"]*")/g, "open($1)")
      .replace(/("[^"]*")\s*\|&?\s*getline/g, "system($1)")
      .replace(/\bprintf?\b[^|;}]*\|&?\s*("[^"]*")/g, "system($1)")
      .replace(/\bprintf?\b[^>;}]*>\s*("[^"]*")/g, "writeFile($1)")
    checkCode(calls, scope)
  }
}

const JAVASCRIPT = { codeOptions: "-e --eval -p --print", valued: "-r --require --import --env-file --input-type" }

export const INTERPRETERS: Record<string, Program> = {
  ...forEachName("python pypy py", interpreter({ codeOptions: "-c", valued: "-m -W -X" })),
  ...forEachName("node nodejs bun deno tsx ts-node", interpreter(JAVASCRIPT)),
  ruby: interpreter({ codeOptions: "-e", valued: "-r -I -C", runsBackticks: true }),
  perl: interpreter({ codeOptions: "-e -E", valued: "-M -I", runsBackticks: true }),
  php: interpreter({ codeOptions: "-r", valued: "-d", runsBackticks: true }),
  ...forEachName("awk gawk mawk nawk", awk),
}
