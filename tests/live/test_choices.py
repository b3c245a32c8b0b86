"""What `live` decides with no host: which versions to try, and what a failure's output means."""

import json

import pytest

from plugfam.hosts import specs
from plugfam.live import command
from plugfam.live.failures import need_named_in
from plugfam.live.run import judge
from plugfam.live.visit import Visit
from plugfam.model import Refusal
from plugfam.rules import examples
from plugfam.workspace.discovery import discover

V2_ENTRY = "export default { id: 'a', setup() {} }"
CODEX = {".codex-plugin/plugin.json": '{"name": "a"}'}


def opencode(entry, **fields):
    return {"package.json": json.dumps({"name": "a", "main": "index.js", "opencode": fields}), "index.js": entry}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (opencode(V2_ENTRY), ["2.2.5"]),
        (opencode("export const Plugin = async () => ({})"), ["1.19.5"]),
        (opencode(V2_ENTRY, host=">=1.18.0 <2.0.0"), ["1.19.5"]),
        (opencode(V2_ENTRY, host=">=2.3.0 <2.4.0"), ["2.3.0"]),
        (opencode(V2_ENTRY + '\nexport const TESTED_HOSTS = ["2.1.2"]') | CODEX, ["2.1.2", "codex@0.177.4"]),
        (CODEX | {"plugfam.toml": '[live]\ntested.codex = ["0.170.0"]'}, ["codex@0.170.0"]),
        ({".cursor-plugin/plugin.json": '{"name": "a"}'}, []),
    ],
)
def test_the_versions_to_try(tmp_path, files, expected):
    examples.write(tmp_path, files)
    (package,) = discover([tmp_path]).packages
    assert [str(spec) for spec in specs.to_try(package)] == expected


@pytest.mark.parametrize(
    ("host", "message"),
    [("cursor@2.0.0", "checked only statically"), ("claude@2.1.358", "is no host"), ("codex@latest", "one release")],
)
def test_a_host_that_cannot_be_run_is_refused(host, message):
    with pytest.raises(Refusal, match=message):
        command.validate_hosts([host], should_adopt=False)


@pytest.mark.parametrize(
    ("output", "need"),
    [
        ("npm error code ENOTCACHED", "the network"),
        ("ModuleNotFoundError: No module named 'auth_token'", ""),
        ("start.sh: 3: jq: not found", "the program `jq`"),
        ("/usr/bin/env: 'bun': No such file or directory", "the program `bun`"),
        ("/usr/bin/env: 'bash\\r': No such file or directory", ""),
        ("sh: 1: ./scripts/start: not found", ""),
        ("sh: 1: source: not found", ""),
        ("KeyError: 'NOTES_TOKEN'", "an account or a setting"),
        ("SyntaxError: Invalid or unexpected token", ""),
    ],
)
def test_what_an_output_says_is_needed(output, need):
    assert need_named_in(output) == need


@pytest.mark.parametrize(("is_available", "warnings"), [(False, 0), (True, 1)])
def test_a_tool_that_needs_its_service_is_not_missed(tmp_path, is_available, warnings):
    jelly = {"tools": [{"name": "acme.get", "permission": "acme_get", "readOnly": True}]}
    manifest = {"name": "a", "main": "index.js", "jelly": jelly}
    examples.write(tmp_path, {"package.json": json.dumps(manifest), "index.js": V2_ENTRY})
    visit = Visit("OpenCode", "2.2.5", loaded_names={"tool": []}, methods={"get": {"available": is_available}})
    report = judge(discover([tmp_path]), {".": [visit]})
    assert [finding.rule for finding in report.findings].count("live/misread") == warnings
