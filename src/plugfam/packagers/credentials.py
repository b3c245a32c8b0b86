"""Finds the credentials on this machine, so that they can be kept out of tags and messages."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugfam.readers.regex import Regex

# NPM_TOKEN, AWS_SECRET_ACCESS_KEY, PGPASSWORD, npm_config__auth
_CREDENTIAL_NAME = Regex(
    r"(?i)token|secret|passw|passphrase|credential|auth_?ident|(key|_auth|_pat|_pass|cookie|webhook)$"
)
# TOKEN_FILE, SECRET_NAME and NEXT_PUBLIC_KEY say where a secret is, or hold none.
_HARMLESS_NAME = Regex(r"(?i)public|_(file|path|dir|name|id|type|url|uri|endpoint|helper)$")
# ghp_abc, npm_abc, sk-ant-abc: a token under any name
_TOKEN_VALUE = Regex(r"(gh[pousr]_|github_pat_|npm_|glpat-|sk-|xox[abpr]-|pypi-)[\w-]{20,}")
# The password in postgres://me:hunter22@host
_URL_PASSWORD = Regex(r"://[^/@:\s]*:([^/@\s]+)@")
# //registry.example/:_authToken=abc
_NPMRC_TOKEN = Regex(r"(?m)_(?:authToken|auth|password) *= *[\"']?([^\s\"'$]+)")
_OTHER_SETTINGS_FILES = (".yarnrc.yml", ".bunfig.toml", ".config/.bunfig.toml", ".config/pnpm/auth.ini")
# `npmAuthToken: abc`, `token = "abc"`, `//registry.example/:_authToken=abc`
_OTHER_TOKEN = Regex(r"(?i)(?:token|authIdent|password) *[:=] *[\"']?([^\s\"'$,}]+)")
_REFERENCE = Regex(r"\$\{\w+\}")  # ${NPM_TOKEN}
# "postgres", "disabled", "30000000": too common in text to tell a leak by
_TOO_COMMON_TO_SEARCH_FOR = Regex(r"(?s).{0,7}|[A-Za-z]{0,11}|\d{0,11}")


def has_password(url: str) -> bool:
    return bool(_URL_PASSWORD.search(url))


def on_this_machine() -> dict[str, str]:
    """Returns each credential in the environment and the user's settings, with words for it in a message.

    For example: `{"ghp_abc…": "the value of GITHUB_TOKEN"}`.
    """
    found = {}
    for name, value in os.environ.items():
        if _is_credential(name, value):
            found[value.strip()] = f"the value of {name}"
        for password in _URL_PASSWORD.findall(value):
            found[password] = f"the password in {name}"
    for token in _NPMRC_TOKEN.findall(user_npmrc()):
        found[token] = "a token from your .npmrc"
    for name in _OTHER_SETTINGS_FILES:
        for token in _OTHER_TOKEN.findall(_text_of(f"~/{name}")):
            found[token] = f"a token from your {name}"
    return {value: origin for value, origin in found.items() if not _TOO_COMMON_TO_SEARCH_FOR.fullmatch(value)}


def masked(text: str) -> str:
    """The text with `***` in place of each credential of this machine."""
    for value in on_this_machine():
        text = text.replace(value, "***")
    return text


def without_credentials(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Variables or nested settings, less each credential. A reference such as `${NPM_TOKEN}` stays."""
    kept: dict[str, Any] = {}
    for name, value in settings.items():
        text = str(value)
        if isinstance(value, Mapping):
            kept[name] = without_credentials(value)
        elif _REFERENCE.fullmatch(text) or not _is_or_holds_credential(name, text):
            kept[name] = value
    return kept


def _is_or_holds_credential(name: str, value: str) -> bool:
    key = name.rpartition(":")[2]  # `_authToken` in `//public.example/:_authToken`
    return _is_credential(key, value) or has_password(value)


def _is_credential(name: str, value: str) -> bool:
    """Whether a variable or setting holds a secret, going by the look of its value or by its name."""
    if _TOKEN_VALUE.fullmatch(value.strip()):
        return True
    if not _CREDENTIAL_NAME.search(name) or _HARMLESS_NAME.search(name):
        return False
    # The path of a key file is no secret itself. This uses os.path, since pathlib raises an error for a value that is
    # too long, or that starts with the `~` of an unknown user.
    is_a_path = value.startswith(("/", "~/")) and os.path.lexists(os.path.expanduser(value))  # noqa: PTH111
    return not is_a_path


def user_npm_settings() -> dict[str, str]:
    """The lines of the user's .npmrc, by key."""
    settings = {}
    for line in user_npmrc().splitlines():
        key, _, value = line.partition("=")
        settings[key.strip()] = value.strip()
    return settings


def user_npmrc() -> str:
    named = os.environ.get("npm_config_userconfig") or os.environ.get("NPM_CONFIG_USERCONFIG")  # noqa: SIM112
    return _text_of(named or "~/.npmrc")


def _text_of(path: str) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8", errors="replace")
    except (OSError, RuntimeError):  # No such file, or no home.
        return ""
