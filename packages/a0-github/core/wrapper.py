"""Become gh, with the token that Secrets holds right now: wrapper.py GH SECRETS_FILE SECRET_NAME [ARG...]"""

import os
import sys

from dotenv import dotenv_values


def secret(path: str | os.PathLike[str], name: str) -> str:
    """Read the file as the host does: names in any case, values never expanded."""
    values = dotenv_values(path, interpolate=False, encoding="utf-8-sig")
    return {key.upper(): value or "" for key, value in values.items()}.get(name.upper(), "").strip()


if __name__ == "__main__":
    gh, path, name, *arguments = sys.argv[1:]
    if not (token := secret(path, name)):
        sys.exit(f"gh: no secret named {name}. Add it in Agent Zero under Settings > External Services > Secrets.")
    os.execve(gh, ["gh", *arguments], {**os.environ, "GH_TOKEN": token, "GH_NO_UPDATE_NOTIFIER": "1"})
