"""Sends requests to GitHub's REST API, waits out rate limits, and keeps the token from any other host."""

import os
from http import HTTPStatus
from time import sleep, time
from typing import Any

import httpx

from plugfam.packagers.npm.command import TOKEN_VARIABLES
from plugfam.release import ReleaseError, Tell
from plugfam.surface.version import Repository

ATTEMPTS = 4

_MINUTE = 60  # seconds, as are the next two
_LONGEST_WAIT = 15 * _MINUTE
_TIMEOUT = 2 * _MINUTE
_MOST_REDIRECTS = 5
_MOST_QUOTED = 500  # characters of an answer

_SET_TOKEN = "Set GITHUB_TOKEN or GH_TOKEN to a token that is valid."
_CHECK_ADDRESS = "Check GITHUB_API_URL, the remote's address, and any proxy between here and GitHub."
_HINTS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: _SET_TOKEN,
    HTTPStatus.FORBIDDEN: "The token needs `contents: write` on this repository.",
    HTTPStatus.NOT_FOUND: "The repository must exist, and the token needs `contents: write` on it.",
}


class Outage(Exception):
    """The request may or may not have taken effect."""


class Api:
    def __init__(self, home: Repository, tell: Tell) -> None:
        self.releases = f"{_api_address(home)}/repos/{home.path}/releases"
        self._token = _token()
        self._tell = tell
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "plugfam",
        }
        self._client = httpx.Client(headers=headers, timeout=_TIMEOUT)

    def close(self) -> None:
        self._client.close()

    def download(self, address: str) -> bytes:
        """Returns an asset's bytes. Only this may be redirected to another host, and httpx then drops the token."""
        return self.send("GET", address, follow_redirects=True, headers={"Accept": "application/octet-stream"}).content

    def send(self, method: str, address: str, *, follow_redirects: bool = False, **request: Any) -> httpx.Response:
        """Sends a request and returns its answer, after waiting out any rate limit. Raises unless it succeeded."""
        for attempt in range(ATTEMPTS):
            try:
                built = self._client.build_request(method, address, **request)
                response = self._exchange(built, follow_redirects=follow_redirects)
            except httpx.InvalidURL:
                raise ReleaseError(f"{address} is no address.", _CHECK_ADDRESS) from None
            except httpx.HTTPError as error:
                raise Outage(self._without_token(f"GitHub cannot be reached: {error}")) from None

            pause = _rate_limit_pause(response, attempt)
            if pause is None:
                break
            if pause > _LONGEST_WAIT or attempt == ATTEMPTS - 1:
                raise ReleaseError("GitHub's rate limit is reached.", f"Run this again in {pause // _MINUTE + 1} min.")
            self.wait(pause, "GitHub's rate limit is reached")
        self._require_success(method, response)
        return response

    def wait(self, seconds: int, why: str) -> None:
        self._tell(f"{why}. Waiting {seconds} s")
        sleep(seconds)

    def _require_success(self, method: str, response: httpx.Response) -> None:
        if response.is_server_error:
            raise Outage(f"GitHub answered {response.status_code}")
        if not response.is_success:
            why = f"GitHub answered {response.status_code} to {method} {response.url.path}:"
            raise ReleaseError(why, self._without_token(response.text)[:_MOST_QUOTED], _hint(response))

    def _without_token(self, text: str) -> str:
        return text.replace(self._token, "***")

    def _exchange(self, request: httpx.Request, *, follow_redirects: bool) -> httpx.Response:
        """Sends the request, and follows each redirect that keeps its method, as for a renamed repository.

        A redirect that would turn a POST into a GET is returned instead: the GET would succeed and do nothing.
        """
        for _ in range(_MOST_REDIRECTS):
            self._require_own_host(request.url)
            response = self._client.send(request, follow_redirects=follow_redirects)
            if not response.next_request or response.next_request.method != request.method:
                break
            request = response.next_request
        return response

    def _require_own_host(self, address: httpx.URL) -> None:
        """Refuses any address but the API's and that of its uploads, so that the token goes nowhere else."""
        api = httpx.URL(self.releases)
        hosts = (api.host, f"uploads.{api.host.removeprefix('api.')}")
        if address.host not in hosts or address.scheme != api.scheme or address.port != api.port:
            where = f"{address.scheme}://{address.netloc.decode()}"
            why = f"An answer leads to {where}, which is not the API's, so nothing went there."
            raise ReleaseError(why, _CHECK_ADDRESS)


def _api_address(home: Repository) -> str:
    configured = os.environ.get("GITHUB_API_URL")
    if configured:
        return configured.rstrip("/")
    if home.host != "github.com":
        raise ReleaseError("The remote is not on github.com.", "Set GITHUB_API_URL to the address of its API.")
    return "https://api.github.com"


def _token() -> str:
    """Returns the token from GITHUB_TOKEN or GH_TOKEN. Refuses one that no HTTP header could hold."""
    values = [os.environ.get(name, "").strip() for name in TOKEN_VARIABLES]
    token = next((value for value in values if value), "")
    if not (token and token.isascii() and token.isprintable()):
        raise ReleaseError("There is no token to publish with.", _SET_TOKEN)
    return token


def _hint(response: httpx.Response) -> str:
    if response.is_redirect:
        return f"That is a redirect, so the request was not carried out. {_CHECK_ADDRESS}"
    if response.status_code == HTTPStatus.UNPROCESSABLE_ENTITY and "immutable" in response.text.lower():
        return "An immutable release takes no change, and its tag no other release. Release a new version."
    return _HINTS.get(response.status_code, "The same request would get the same answer: fix what it names first.")


def _rate_limit_pause(response: httpx.Response, attempt: int) -> int | None:
    """How many seconds a rate limit asks us to wait; None for any other answer."""
    if response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    retry_after = response.headers.get("retry-after", "")
    if retry_after.isdigit():
        return int(retry_after)
    reset_time = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset_time.isdigit():
        seconds_left = max(int(reset_time) - int(time()), 0)
        return seconds_left + 1
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in response.text.lower():
        return _MINUTE * int(2**attempt)  # With no time given, GitHub asks for a minute, and then ever longer.
    return None
