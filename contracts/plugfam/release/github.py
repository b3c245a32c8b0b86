"""GitHub Releases, through the REST API."""

import os
from collections.abc import Mapping
from time import sleep, time
from typing import Any

import httpx

from plugfam.claims.versions import Repository
from plugfam.model import listed
from plugfam.npm import TOKEN_VARIABLES
from plugfam.release import Refused, Tell
from plugfam.release.assets import digest

ATTEMPTS = 4
LONGEST_WAIT = 900  # seconds

Json = dict[str, Any]

_HINTS = {
    401: "Set GITHUB_TOKEN or GH_TOKEN to a token that is valid.",
    403: "The token needs `contents: write` on this repository.",
    404: "The repository must exist, and the token needs `contents: write` on it.",
}


class _Outage(Exception):
    """The request may or may not have taken effect."""


class GitHub:
    def __init__(self, home: Repository, tell: Tell) -> None:
        api = os.environ.get("GITHUB_API_URL") or ("https://api.github.com" if home.host == "github.com" else "")
        self._token = next(filter(None, (os.environ.get(name, "").strip() for name in TOKEN_VARIABLES)), "")
        if not api:
            raise Refused("The remote is not on github.com.", "Set GITHUB_API_URL to the address of its API.")
        if not (self._token.isascii() and self._token.isprintable() and self._token):
            raise Refused("There is no token to publish with.", _HINTS[401])
        self._releases = f"{api.rstrip('/')}/repos/{home.path}/releases"
        self._tell = tell
        headers = {"Authorization": f"Bearer {self._token}", "Accept": "application/vnd.github+json"}
        headers |= {"X-GitHub-Api-Version": "2022-11-28", "User-Agent": "plugfam"}
        # httpx drops the token when a redirect leaves the origin, as that of a download does.
        self._client = httpx.Client(headers=headers, follow_redirects=True, timeout=120)

    def publish(self, tag: str, fields: Json, assets: Mapping[str, bytes], *, dry_run: bool) -> None:
        """Does what is missing. After an outage it looks again, since repeating a request could make a second draft."""
        with self._client:
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    self._finish(tag, fields, assets, dry_run)
                    break
                except _Outage as outage:
                    if attempt == ATTEMPTS:
                        raise Refused(str(outage), "Run this again; it goes on from here.") from None
                    self._wait(2 ** (attempt - 1), str(outage))

    def _finish(self, tag: str, fields: Json, assets: Mapping[str, bytes], dry_run: bool) -> None:
        release = self._find(tag)
        held = {asset["name"]: asset for asset in release["assets"]} if release else {}
        missing = [name for name, data in assets.items() if not self._holds(held.get(name), data)]
        if release and not release["draft"] and not missing:
            return self._tell(f"✓ Already published: {release['html_url']}")
        if dry_run:
            steps = [*([] if release else ["create a draft"]), *(f"upload {name}" for name in missing)]
            return self._tell(f"Would {listed([*steps, f'publish {tag}'])}")
        if not release:
            release = self._send("POST", self._releases, json={"tag_name": tag, "draft": True, **fields}).json()
            self._tell(f"✓ Created a draft of {tag}")
        for name in missing:
            if name in held:  # the empty stub of an upload that failed
                self._send("DELETE", f"{self._releases}/assets/{held[name]['id']}")
            address, kind = release["upload_url"].partition("{")[0], {"Content-Type": "application/octet-stream"}
            self._send("POST", address, params={"name": name}, headers=kind, content=assets[name])
            self._tell(f"✓ Uploaded {name}")
        if release["draft"]:
            address = f"{self._releases}/{release['id']}"
            release = self._send("PATCH", address, json={"tag_name": tag, "draft": False}).json()
        return self._tell(f"✓ Published {release['html_url']}")

    def _find(self, tag: str) -> Json | None:
        """In the list, since asking by tag finds no draft. A published release comes before a draft."""
        found: list[Json] = []
        page: str | None = f"{self._releases}?per_page=100"
        while page and all(release["draft"] for release in found):
            response = self._send("GET", page)
            found += [release for release in response.json() if release["tag_name"] == tag]
            page = response.links.get("next", {}).get("url")
        return min(found, key=lambda release: release["draft"], default=None)

    def _holds(self, asset: Json | None, data: bytes) -> bool:
        if not asset or asset["state"] != "uploaded":
            return False
        if not (stated := asset.get("digest")):  # older assets and servers have none
            address, raw = f"{self._releases}/assets/{asset['id']}", {"Accept": "application/octet-stream"}
            stated = f"sha256:{digest(self._send('GET', address, headers=raw).content)}"
        if stated != f"sha256:{digest(data)}":
            hint = "Nothing is ever replaced: delete that asset on GitHub, or release a new version."
            raise Refused(f"The release already has {asset['name']}, with other content.", hint)
        return True

    def _send(self, method: str, address: str, **request: Any) -> httpx.Response:
        for attempt in range(ATTEMPTS):
            try:
                response = self._client.request(method, address, **request)
            except httpx.HTTPError as error:
                raise _Outage(self._hide(f"GitHub cannot be reached: {error}")) from None
            pause = _pause(response, attempt)
            if pause is None:
                break
            if pause > LONGEST_WAIT or attempt == ATTEMPTS - 1:
                raise Refused("GitHub's rate limit is reached.", f"Run this again in {pause // 60 + 1} min.")
            self._wait(pause, "GitHub's rate limit is reached")
        if response.is_server_error:
            raise _Outage(f"GitHub answered {response.status_code}")
        if not response.is_success:
            what, said = f"{response.status_code} to {method} {response.url.path}", self._hide(response.text)[:500]
            raise Refused(f"GitHub answered {what}:", said, _HINTS.get(response.status_code, "Run this again later."))
        return response

    def _wait(self, seconds: int, why: str) -> None:
        self._tell(f"{why}. Waiting {seconds} s")
        sleep(seconds)

    def _hide(self, text: str) -> str:
        return text.replace(self._token, "***")


def _pause(response: httpx.Response, attempt: int) -> int | None:
    """How long a rate limit asks us to wait; None for any other answer."""
    if response.status_code not in (403, 429):
        return None
    if (seconds := response.headers.get("retry-after", "")).isdigit():
        return int(seconds)
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return max(int(reset) - int(time()), 0) + 1
    return 60 << attempt if response.status_code == 429 or "rate limit" in response.text.lower() else None
