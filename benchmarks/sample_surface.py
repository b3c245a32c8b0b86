"""A made-up plugin that declares its tools and options with zod, and no manifest. Its size is a parameter."""

import json
from dataclasses import dataclass

from sample import Files, SamplePlugin

BLOCKS = ("tools", "options", "codes")


@dataclass
class Surface:
    """The names of what the plugin offers."""

    plugin: SamplePlugin
    tools: list[str]
    options: list[str]


def surface(share: float) -> Surface:
    """The whole has 240 tools, 200 options and 500 codes: ten times what a large real plugin has."""
    plugin = SamplePlugin(number=0, code_count=int(500 * share))
    tools = [f"acme_{plugin.word()}_{plugin.word()}{number}" for number in range(int(240 * share))]
    options = [f"{plugin.word()}{plugin.word().title()}{number}" for number in range(int(200 * share))]
    return Surface(plugin, tools, options)


def documented_by_hand(offered: Surface) -> Files:
    """The README has a table of each part, and a guide has a heading for each tool and option."""
    tool_rows = "".join(f"| `{name}` | {offered.plugin.sentence()} |\n" for name in offered.tools)
    option_rows = "".join(f"| `{name}` | `20` | {offered.plugin.sentence()} |\n" for name in offered.options)
    code_rows = "".join(f"| `{code}` | {offered.plugin.sentence()} |\n" for code in offered.plugin.codes)
    readme = (
        "# opencode-acme\n"
        f"\n## Tools\n\n| Tool | Does |\n|---|---|\n{tool_rows}"
        f"\n## Options\n\n| Option | Default | Meaning |\n|---|---|---|\n{option_rows}"
        f"\n## Errors\n\n| Code | What to do |\n|---|---|\n{code_rows}"
    )
    return {**_source(offered), "README.md": readme, "docs/reference.md": _reference(offered)}


def documented_by_blocks(offered: Surface) -> Files:
    """The README has an empty generated block for each part."""
    readme = "# opencode-acme\n"
    for part in BLOCKS:
        readme += f"\n## {part.title()}\n\n{empty_block(part)}"
    return {**_source(offered), "README.md": readme}


def empty_block(part: str) -> str:
    return f"<!-- plugfam:{part} -->\n<!-- /plugfam:{part} -->\n"


def _reference(offered: Surface) -> str:
    text = "# Reference\n\n## Tools\n"
    for name in offered.tools:
        text += f"\n### `{name}`\n\n{offered.plugin.sentence()}\n\n"
        text += "| Parameter | Type | Default |\n|---|---|---|\n| `query` | string | |\n| `limit` | number | `5` |\n"
    text += "\n## Options\n"
    for name in offered.options:
        text += f"\n### `{name}`\n\n{offered.plugin.sentence()} The default is `20`.\n"
    return text


def _source(offered: Surface) -> Files:
    manifest = {
        "name": "opencode-acme",
        "version": "1.0.0",
        "type": "module",
        "main": "src/index.ts",
        "keywords": ["opencode"],
        "dependencies": {"@opencode-ai/plugin": "^1.19.5", "zod": "^4.0.0"},
    }
    files: Files = {
        "package.json": json.dumps(manifest, indent=2) + "\n",
        "src/index.ts": _entry_module(offered),
        "src/config.ts": _config_module(offered),
        "src/errors.ts": _errors_module(offered),
    }
    for number, name in enumerate(offered.tools):
        codes = offered.plugin.codes[number :: len(offered.tools)]  # each code is thrown by one tool
        files[f"src/tools/{name}.ts"] = _tool_module(offered, name, codes)
    return files


def _entry_module(offered: Surface) -> str:
    imports = "".join(f'import {{ {name} }} from "./tools/{name}"\n' for name in offered.tools)
    names = "".join(f"      {name},\n" for name in offered.tools)
    return f"""\
import type {{ Plugin }} from "@opencode-ai/plugin"
import {{ ConfigSchema }} from "./config"
{imports}
export const AcmePlugin: Plugin = async (input, options) => {{
  const config = ConfigSchema.parse(options)
  return {{
    tool: {{
{names}    }},
  }}
}}
"""


def _config_module(offered: Surface) -> str:
    fields = "".join(f"  {name}: z.number().default(20),\n" for name in offered.options)
    return f'import {{ z }} from "zod"\n\nexport const ConfigSchema = z.object({{\n{fields}}})\n'


def _errors_module(offered: Surface) -> str:
    entries = "".join(f'  {code}: "{offered.plugin.sentence()}",\n' for code in offered.plugin.codes)
    return f"export const ERRORS = {{\n{entries}}} as const\n"


def _tool_module(offered: Surface, name: str, codes: list[str]) -> str:
    throws = "".join(f'    if (!args.query) throw new AcmeError("{code}")\n' for code in codes)
    return f"""\
import {{ tool }} from "@opencode-ai/plugin"
import {{ z }} from "zod"

export const {name} = tool({{
  description: "{offered.plugin.sentence()}",
  args: {{ query: z.string(), limit: z.number().default(5) }},
  async execute(args) {{
{throws}    return args.query
  }},
}})
"""
