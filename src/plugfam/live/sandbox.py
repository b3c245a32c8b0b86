"""A new home and an almost empty environment, which cut a host off from the caller's files, tokens and network."""

import os
from collections.abc import Sequence
from pathlib import Path

from plugfam.live.errors import HostError
from plugfam.model import Record

# Without these, no program is found, and Windows starts none.
_INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC")


class Sandbox(Record):
    """Everything that a host writes goes under `root`."""

    root: Path
    home: Path
    temp: Path
    environment: dict[str, str]  # the whole of it, to which a host adds its own switches


def create(root: Path, proxy_url: str, home_name: str = "home") -> Sandbox:
    """Make the home and the temporary folder in `root`. Every request that leaves loopback goes to `proxy_url`."""
    home = root / home_name
    temp = root / "tmp"
    home.mkdir()
    temp.mkdir()

    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        environment[name] = str(home)
    for name in ("TMPDIR", "TEMP", "TMP"):
        environment[name] = str(temp)
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        environment[name] = proxy_url
    for name in ("NO_PROXY", "no_proxy"):
        environment[name] = "127.0.0.1,localhost,::1"
    environment |= {
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "npm_config_cache": str(home / ".npm"),
        "npm_config_offline": "true",
        "npm_config_audit": "false",
    }
    return Sandbox(root, home, temp, environment)


def refuse_config_above(root: Path, patterns: Sequence[str], title: str) -> None:
    """Refuses a scratch folder with a host's config above it. The host would load that, and no switch stops it."""
    for folder in root.parents:
        for pattern in patterns:
            stray_config = next(folder.glob(pattern), None)
            if stray_config:
                hint = f"set TMPDIR to a folder with no {title} config in or above it"
                raise HostError(f"the host would load {stray_config}: {hint}")
