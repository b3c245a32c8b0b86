"""Write the catalog from the discovery documents that Google ships in its Python client.

Run `python catalog/generate.py`, after changing `REQUIREMENT` to move to a newer release. Then
`plugfam check` says where classes.json, which is kept by hand, differs from the new upstream.json.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

Json = dict[str, Any]

REQUIREMENT = "google-api-python-client==2.204.1"
SHA256 = "26012074fbe9191b93f910d57083be17dfa9ba9a7da6382466058a3e175873a1"
SERVICES = ["drive.v3", "sheets.v4", "docs.v1", "slides.v1", "calendar.v3", "gmail.v1", "tasks.v1"]

# The POSTs that only ask, such as calendar.freebusy.query. Discovery does not mark them.
ASKS_BY_POST = re.compile(r"(freebusy\.query|[gG]etByDataFilter|developerMetadata\.search|files\.download)$")


def upstream_tool(method: Json) -> Json:
    """Return the method as an entry of an MCP server's tool list, which is the form that plugfam reads."""
    only_reads = method["httpMethod"] == "GET" or bool(ASKS_BY_POST.search(method["id"]))
    return {"name": method["id"], "annotations": {"readOnlyHint": only_reads}}


def methods_of(resource: Json) -> Iterator[Json]:
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from methods_of(child)


def first_sentence(text: str) -> str:
    # "Lists files. Use q to search." gives "Lists files."
    return re.split(r"(?<=\.)\s+(?=[A-Z*])|\n", text.strip())[0]


def json_schema(node: Json) -> Json:
    """Discovery's dialect as JSON Schema, without the descriptions."""
    if "$ref" in node:
        return {"$ref": f"#/$defs/{node['$ref']}"}
    if node["type"] == "any":
        return {}
    schema: Json = {"type": node["type"]}
    if node.get("format") in ("int64", "uint64"):
        schema["type"] = ["string", "integer"]
    if "enum" in node:
        schema["enum"] = node["enum"]
    for bound in ("minimum", "maximum"):
        if bound in node:
            schema[bound] = int(node[bound])
    if "items" in node:
        schema["items"] = json_schema(node["items"])
    if "properties" in node:
        schema["properties"] = {name: json_schema(field) for name, field in sorted(node["properties"].items())}
        schema["additionalProperties"] = False
    if "additionalProperties" in node:
        schema["additionalProperties"] = json_schema(node["additionalProperties"])
    return schema


def parameter_schema(parameter: Json) -> Json:
    schema = json_schema(parameter)
    if parameter.get("repeated"):
        schema = {"type": "array", "items": schema}
    return {**schema, "description": first_sentence(parameter.get("description", ""))}


def paged_list(method: Json, document: Json) -> str | None:
    """The field of the answer that goes on from page to page."""
    if method["httpMethod"] != "GET" or "pageToken" not in method.get("parameters", {}):
        return None
    fields = document["schemas"][method["response"]["$ref"]]["properties"]
    if "items" in fields:
        return "items"
    (name,) = [name for name, field in fields.items() if field.get("type") == "array"]
    return str(name)


def operation_of(method: Json, document: Json) -> Json:
    parameters = dict(sorted(method.get("parameters", {}).items()))
    operation = {
        "method": method["httpMethod"],
        "url": document["baseUrl"] + method["path"].replace("{+", "{"),
        "summary": first_sentence(method["description"]),
        "required": [name for name, parameter in parameters.items() if parameter.get("required")],
        "params": {name: parameter_schema(parameter) for name, parameter in parameters.items()},
        "body": method.get("request", {}).get("$ref"),
        "list": paged_list(method, document),
    }
    return {key: value for key, value in operation.items() if value is not None}


def download_wheel(folder: Path) -> Path:
    requirements = folder / "requirements.txt"
    requirements.write_text(f"{REQUIREMENT} --hash=sha256:{SHA256}\n", encoding="utf-8")
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--requirement", requirements, "--dest", folder], check=True)
    return next(folder.glob("*.whl"))


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def write_lines(path: Path, opening: str, lines: list[str], closing: str) -> None:
    """Write one entry a line, so that a diff shows which ones changed."""
    entries = ",\n".join(sorted(lines))
    path.write_text(f"{opening}\n{entries}\n{closing}\n", encoding="utf-8", newline="\n")


def generate(wheel: ZipFile, folder: Path) -> None:
    operations, schemas, tools = [], [], []
    for service in SERVICES:
        document = json.loads(wheel.read(f"googleapiclient/discovery_cache/documents/{service}.json"))
        for method in methods_of(document):
            operations.append(f'"{method["id"]}":{compact(operation_of(method, document))}')
            tools.append(compact(upstream_tool(method)))
        for name, schema in document["schemas"].items():
            schemas.append(f'"{document["name"]}.{name}":{compact(json_schema(schema))}')
    write_lines(folder / "operations.json", "{", operations, "}")
    write_lines(folder / "schemas.json", "{", schemas, "}")
    write_lines(folder / "upstream.json", f'{{"source":"{REQUIREMENT}","tools":[', tools, "]}")

    license_name = next(name for name in wheel.namelist() if name.endswith("/LICENSE"))
    notice = f"The catalog in dist/index.js is derived from the discovery documents in {REQUIREMENT}.\n\n"
    (folder / "NOTICE.txt").write_bytes(notice.encode() + wheel.read(license_name))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ZipFile(download_wheel(Path(scratch))) as downloaded:
        generate(downloaded, Path(__file__).parent)
