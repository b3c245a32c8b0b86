"""commit-nudge for Claude Code, Codex, Gemini CLI and Cursor: reads the payload, and prints a reminder or nothing."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from contextlib import suppress

THRESHOLD = 4
MESSAGE = "[commit-nudge] Uncommitted files on {branch}: {count}. Commit the work that is done before you go on."
QUIET_BRANCHES = ["main", "master"]
STATUS = ["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-uall"]
BRANCH_HEADER = b"# branch.head "
# What git keeps in its folder while an operation waits to be continued.
UNFINISHED = ["MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD"]


def threshold() -> int:
    text = os.environ.get("COMMIT_NUDGE_THRESHOLD", "").strip()
    if text.isdecimal() and int(text) > 0:
        return int(text)
    return THRESHOLD


def git(folder: str, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True, timeout=2).stdout


def is_mid_operation(folder: str) -> bool:
    git_folder = git(folder, "rev-parse", "--absolute-git-dir").rstrip(b"\r\n")
    return any(name in UNFINISHED for name in os.listdir(os.fsdecode(git_folder)))  # noqa: PTH208


def nudge(folder: str) -> str | None:
    """Return the reminder for the work tree around a folder, or None if none is due."""
    lines = git(folder, *STATUS).splitlines()
    [branch_line] = [line for line in lines if line.startswith(BRANCH_HEADER)]
    branch = branch_line.removeprefix(BRANCH_HEADER).decode(errors="replace")
    files = [line for line in lines if not line.startswith(b"#")]
    if len(files) < threshold() or branch in QUIET_BRANCHES:
        return None
    has_conflicts = any(line.startswith(b"u ") for line in files)  # u is for unmerged.
    if has_conflicts or is_mid_operation(folder):  # A commit now could record conflict markers or derail a rebase.
        return None
    return MESSAGE.format(branch=branch, count=len(files))


def main() -> None:
    payload = json.loads(sys.stdin.buffer.read())
    event = payload["hook_event_name"]
    edit = payload["tool_input"]
    # The edited file may be in another work tree than the session. Importing pathlib would slow every edit.
    file = edit.get("file_path") or edit.get("notebook_path") or ""
    path = os.path.join(payload.get("cwd") or ".", file)  # noqa: PTH118
    text = nudge(os.path.dirname(path))  # noqa: PTH120
    if not text:
        return
    if event == "postToolUse":  # Cursor
        print(json.dumps({"additional_context": text}))
    else:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))


if __name__ == "__main__":
    with suppress(Exception):  # No work tree, no git or a slow one: a reminder is never worth a failed edit.
        main()
