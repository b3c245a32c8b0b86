"""Works out why a hook or a server failed: it is broken, or it needs what a test run lacks, such as a login."""

import json
import re
import shutil

from plugfam.live.command_host import CommandHost, Failed, Finished, Launch
from plugfam.live.errors import HostError, one_line
from plugfam.live.visit import Failure

_RERUN_SECONDS = 10
_BLOCKING_STATUS = 2

# "npm error code ENOTCACHED", "getaddrinfo EAI_AGAIN", uv's "network was disabled"
_NEEDS_NETWORK = re.compile(
    r"\b(ENOTCACHED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED)\b|getaddrinfo|fetch failed|name resolution"
    r"|proxy refused|status code 403|could not resolve host|connection refused"
    r"|network (was|is|connectivity is) (disabled|unreachable)",
    re.IGNORECASE,
)
# "sh: 1: jq: not found", "bash: line 2: uvx: command not found", "env: 'bun': No such file or directory"
_MISSING_PROGRAM = re.compile(r"(?:: |env: ['‘])(?P<name>\w[\w-]*)(?:: (?:command )?not found|['’]: No such file)")
_BASH_ONLY_WORDS = ("source", "declare", "function", "shopt", "pushd", "let")  # which `sh` takes for programs
_MISSING_MODULE = re.compile(r"Cannot find (module|package)")  # Node's words
# "SyntaxError: Unexpected token", "python3: can't open file", "./start.sh: Permission denied"
_CANNOT_START = re.compile(
    r"No such file|can't open|cannot open|: not found|command not found|Permission denied|Syntax ?error"
    r"|unexpected EOF|Illegal option|invalid option|Bad substitution|No module named|Cannot find (module|package)",
    re.IGNORECASE,
)
# "ACME_API_KEY is not set", "Please log in", "401 Unauthorized"
_NEEDS_ACCOUNT = re.compile(
    r"api[ _-]?key|_(KEY|SECRET|PASSWORD)\b|(?<!unexpected )token\b|credential|\b(log|sign)(ged|ed)?[ -]?in\b"
    r"|authenticat|unauthori[sz]ed|environment variable",
    re.IGNORECASE,
)
_UNSET_VARIABLE = re.compile(r"\$\{(?P<name>[\w.]+)\}")  # ${ACME_TOKEN} or ${user_config.site}, left as it was
_ROOT_VARIABLE = re.compile(r"PLUGIN_ROOT|extensionPath")  # which is no setting, but another host's spelling


def diagnose(host: CommandHost, failed: Failed, *, lacks_npm_packages: bool) -> Failure | None:
    """Returns why a hook or a server failed, or None for a hook that blocked a step on purpose.

    Hosts show little of a failure, and not which command tried the network. So the command is run once more, alone.
    """
    if failed.launch is None:  # There is no command to run again.
        message = one_line(host.without_scratch_paths(failed.hosts_message))
        return Failure(failed.kind, failed.name, message, _need_without_rerun(failed))
    earlier_refusals = len(host.model.refused)  # The fake model is also the proxy, and refuses each outside request.
    rerun = _rerun(host, failed, failed.launch)
    has_tried_network = len(host.model.refused) > earlier_refusals
    output = failed.output or (rerun.output if rerun.status else "")  # A rerun that succeeds explains nothing.
    if _has_blocked_on_purpose(failed, rerun, output):
        return None
    text = host.without_scratch_paths(output or failed.hosts_message)
    if has_tried_network:
        needs = "the network"
    elif lacks_npm_packages and _MISSING_MODULE.search(text):
        needs = "its npm packages, from the network"
    else:
        needs = _needed_program(host, failed.launch) or need_named_in(text) or _needed_variable(failed.launch, text)
    return Failure(failed.kind, failed.name, one_line(text), needs, " ".join(failed.launch.command))


def _has_blocked_on_purpose(failed: Failed, rerun: Finished, output: str) -> bool:
    """Whether this is a hook that chose to stop a step, which it does with exit status 2."""
    if failed.kind != "hook" or failed.name == "SessionStart":  # The start of a session is no step to block.
        return False
    if _CANNOT_START.search(output):  # `python3 missing.py` exits with status 2 as well.
        return False
    return failed.has_blocked or rerun.status == _BLOCKING_STATUS


def _need_without_rerun(failed: Failed) -> str:
    if failed.kind == "server":  # A server with no command is reached by its URL.
        return "the network"
    return need_named_in(failed.hosts_message)


def need_named_in(output: str) -> str:
    """Returns what a command's output says that it needs, such as "the network", or "" if it is just broken."""
    if _NEEDS_NETWORK.search(output):
        return "the network"
    program = _MISSING_PROGRAM.search(output)
    # "source: not found" means that a Bash script was run by `sh`, which is the plugin's fault.
    if program and program["name"] not in _BASH_ONLY_WORDS:
        return f"the program `{program['name']}`"
    # A word such as "login" may also be part of a crash, as in "login.sh: No such file".
    if _NEEDS_ACCOUNT.search(output) and not _CANNOT_START.search(output):
        return "an account or a setting"
    return ""


def _rerun(host: CommandHost, failed: Failed, launch: Launch) -> Finished:
    """Runs the failed command alone. A hook gets a made-up event, and a server no input, so that it ends at once."""
    stdin = ""
    if failed.kind == "hook":
        tool, arguments = host.shell_call("echo")
        payload = {
            "hook_event_name": failed.name,
            "session_id": "plugfam",
            "cwd": str(host.project),
            "transcript_path": str(host.new_file()),
            "source": "startup",
            "prompt": "Go.",
            "tool_name": tool,
            "tool_input": arguments,
        }
        stdin = json.dumps(payload)
    try:
        return host.launch(launch, _RERUN_SECONDS, stdin)
    except HostError as error:
        # Either the command could not start, and the error says why, or it ran out of time, which tells nothing new.
        could_not_start = isinstance(error.__cause__, OSError)
        return Finished(1, "", str(error) if could_not_start else "")


def _needed_program(host: CommandHost, launch: Launch) -> str:
    """Returns "the program `docker`" if that is not on PATH. A missing `./start.sh` is the plugin's fault: ""."""
    program = launch.command[0]
    is_bare_name = re.fullmatch(r"[\w-]+", program)
    if is_bare_name and not shutil.which(program, path=host.environment.get("PATH")):
        return f"the program `{program}`"
    return ""


def _needed_variable(launch: Launch, output: str) -> str:
    """Returns "a value for `NAME`" if the command has a `${NAME}` for the user to set, which may be the cause."""
    is_broken_anyway = _CANNOT_START.search(output)  # such as by a syntax error or a missing file
    for text in (*launch.command, *launch.environment.values()):
        if text == launch.command[-1] and "-c" in launch.command:  # In `sh -c LINE`, the shell fills in variables.
            continue
        for variable in _UNSET_VARIABLE.finditer(text):
            if _ROOT_VARIABLE.search(variable["name"]):  # The plugin's folder is not for the user to set.
                continue
            is_named_in_error = variable.group() in output
            if is_named_in_error or not is_broken_anyway:
                return f"a value for `{variable['name']}`"
    return ""
