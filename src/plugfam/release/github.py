"""Publishes a tag's GitHub Release: makes a draft, uploads its assets, makes it public, and checks each step."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, TypeVar

import httpx

from plugfam.model import Record, listed
from plugfam.release import ReleaseError, Tell, notes
from plugfam.release.api import ATTEMPTS, Api, Outage
from plugfam.release.assets import digest
from plugfam.surface.version import Repository

_PAGE_SIZE = 100  # releases, newest first
_MOST_PAGES = 100

T = TypeVar("T")


class WantedRelease(Record):
    tag: str
    notes: str
    is_prerelease: bool
    is_latest: bool
    assets: Mapping[str, bytes]

    @property
    def fields(self) -> dict[str, Any]:
        return {"tag_name": self.tag, "name": self.tag, "body": self.notes, "prerelease": self.is_prerelease}


class _Asset(Record):
    id: int
    is_uploaded: bool
    digest: str | None  # older assets and servers state none


class _RemoteRelease(Record):
    id: int
    tag: str
    title: str
    body: str
    is_draft: bool
    assets: dict[str, _Asset]
    upload_address: str
    page: str


class GitHub:
    def __init__(self, home: Repository, tell: Tell) -> None:
        self._api = Api(home, tell)
        self._tell = tell

    def publish(self, wanted: WantedRelease, *, dry_run: bool) -> None:
        """Publishes the release. Each retry first asks what GitHub has, since a repeat could make a second draft."""
        with closing(self._api):
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    self._do_what_is_missing(wanted, dry_run=dry_run)
                    break
                except Outage as outage:
                    if attempt == ATTEMPTS:
                        raise ReleaseError(str(outage), "Run this again; it goes on from here.") from None
                    self._api.wait(2 ** (attempt - 1), str(outage))  # 1, 2, 4 seconds

    def _do_what_is_missing(self, wanted: WantedRelease, *, dry_run: bool) -> None:
        release = self._find(wanted)
        missing = self._missing_assets(release, wanted) if release else list(wanted.assets)
        if release and not release.is_draft and not missing:
            self._tell(f"✓ Already published: {release.page}")
            return
        if dry_run:
            steps = [] if release else ["create a draft"]
            steps += [f"upload {name}" for name in missing]
            self._tell(f"Would {listed([*steps, f'publish {wanted.tag}'])}")
            return

        release = release or self._create(wanted)
        for name in missing:
            release = self._upload(release, name, wanted.assets[name])
        if release.is_draft:
            release = self._make_public(release, wanted)
        if release.is_draft or release.tag != wanted.tag or self._missing_assets(release, wanted):
            raise Outage(f"GitHub does not show {wanted.tag} as published with its assets")
        self._tell(f"✓ Published {release.page}")

    def _find(self, wanted: WantedRelease) -> _RemoteRelease | None:
        """Returns the tag's public release, else our own draft. Only the list of all releases shows drafts."""
        drafts = []
        # Pages are asked for by number: the address in a `Link` header could be anybody's.
        for page in range(1, _MOST_PAGES + 1):
            response = self._api.send("GET", self._api.releases, params={"per_page": _PAGE_SIZE, "page": page})
            for release in _parse(response, _releases_from_json):
                if release.tag != wanted.tag:
                    continue
                if not release.is_draft:
                    return release
                drafts.append(release)
            if "next" not in response.links:
                break
        if not drafts:
            return None
        draft = min(drafts, key=lambda draft: len(_foreign_parts(draft, wanted)))  # the most like ours
        _require_ours(draft, wanted)
        return draft

    def _create(self, wanted: WantedRelease) -> _RemoteRelease:
        fields = {**wanted.fields, "draft": True, "make_latest": "false"}  # A draft cannot be the latest.
        release = _parse(self._api.send("POST", self._api.releases, json=fields), _release_from_json)
        self._tell(f"✓ Created a draft of {wanted.tag}")
        return release

    def _upload(self, release: _RemoteRelease, name: str, data: bytes) -> _RemoteRelease:
        """Uploads one asset, checks that it arrived whole, and returns the release as GitHub then has it."""
        if name in release.assets:  # the empty stub of an upload that failed
            self._delete(release.assets[name])
        headers = {"Content-Type": "application/octet-stream"}
        self._api.send("POST", release.upload_address, params={"name": name}, headers=headers, content=data)
        release = self._read_back(release)
        asset = release.assets.get(name)
        if asset and asset.is_uploaded and self._has_content(asset, data):
            self._tell(f"✓ Uploaded {name}")
            return release
        if asset:
            self._delete(asset)
        raise Outage(f"{name} did not arrive whole")

    def _make_public(self, draft: _RemoteRelease, wanted: WantedRelease) -> _RemoteRelease:
        _require_ours(draft, wanted)  # It may have been edited during the uploads.
        make_latest = "true" if wanted.is_latest else "false"
        fields = {**wanted.fields, "draft": False, "make_latest": make_latest}
        self._api.send("PATCH", f"{self._api.releases}/{draft.id}", json=fields)
        return self._read_back(draft)

    def _missing_assets(self, release: _RemoteRelease, wanted: WantedRelease) -> list[str]:
        names = []
        for name, data in wanted.assets.items():
            asset = release.assets.get(name)
            if not asset or not asset.is_uploaded:
                names.append(name)
            elif not self._has_content(asset, data):
                hint = "Nothing is ever replaced: delete that asset on GitHub, or release a new version."
                raise ReleaseError(f"The release already has {name}, with other content.", hint)
        return names

    def _has_content(self, asset: _Asset, data: bytes) -> bool:
        if asset.digest:
            return asset.digest == f"sha256:{digest(data)}"
        return self._api.download(f"{self._api.releases}/assets/{asset.id}") == data

    def _read_back(self, release: _RemoteRelease) -> _RemoteRelease:
        return _parse(self._api.send("GET", f"{self._api.releases}/{release.id}"), _release_from_json)

    def _delete(self, asset: _Asset) -> None:
        self._api.send("DELETE", f"{self._api.releases}/assets/{asset.id}")


def _foreign_parts(draft: _RemoteRelease, wanted: WantedRelease) -> list[str]:
    """Returns the assets, title and text of a draft that plugfam would not have put there."""
    parts = [name for name in draft.assets if name not in wanted.assets]
    if draft.title not in ("", wanted.tag):
        parts.append("another title")
    body = notes.tidy(draft.body.replace("\r\n", "\n"))
    if body.strip() not in ("", wanted.notes.strip()):
        parts.append("other text")
    return parts


def _require_ours(draft: _RemoteRelease, wanted: WantedRelease) -> None:
    parts = _foreign_parts(draft, wanted)
    if parts:
        why = f"A draft of {wanted.tag} has {listed(parts)}, so it is somebody else's, and stays a draft."
        raise ReleaseError(why, f"Publish or delete it at {draft.page}, and run this again.")


def _parse(response: httpx.Response, convert: Callable[[Any], T]) -> T:
    """Converts the answer's JSON. Anything else counts as an outage: a proxy's sign-in page comes with a 200 too."""
    try:
        return convert(response.json())
    except (ValueError, KeyError, TypeError, AttributeError):
        request = f"{response.request.method} {response.url.path}"
        raise Outage(f"The answer to {request} is not the JSON that GitHub's API gives") from None


def _releases_from_json(answer: Any) -> list[_RemoteRelease]:
    if not isinstance(answer, list):
        raise TypeError
    return [_release_from_json(item) for item in answer]


def _release_from_json(answer: Any) -> _RemoteRelease:
    assets = {}
    for asset in answer["assets"]:
        is_uploaded = asset["state"] == "uploaded"
        assets[asset["name"]] = _Asset(int(asset["id"]), is_uploaded, asset.get("digest"))
    upload_address, _, _ = answer["upload_url"].partition("{")  # It ends in `{?name,label}`.
    return _RemoteRelease(
        id=int(answer["id"]),
        tag=answer["tag_name"],
        title=str(answer.get("name") or ""),
        body=str(answer.get("body") or ""),
        is_draft=bool(answer["draft"]),
        assets=assets,
        upload_address=upload_address,
        page=answer["html_url"],
    )
