// The PowerShell parser is WebAssembly, which the bundle loads from its own folder.
import { appendFileSync, copyFileSync, readFileSync } from "node:fs"
import { basename } from "node:path"
import { fileURLToPath } from "node:url"

/** @param {string} file */
const installed = (file) => fileURLToPath(import.meta.resolve(file))

for (const file of ["web-tree-sitter/web-tree-sitter.wasm", "tree-sitter-pwsh/tree-sitter-powershell.wasm"]) {
  copyFileSync(installed(file), `dist/${basename(file)}`)
}
appendFileSync("dist/LICENSES.txt", `\n\ntree-sitter-pwsh\n\n${readFileSync(installed("tree-sitter-pwsh/LICENSE"))}`)
