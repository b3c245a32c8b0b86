"""Works out the pip requirement from which a repository installs plugfam. It is on no index, so that is a URL."""

import json
import re
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from plugfam.model import Refusal
from plugfam.workspace import git
from plugfam.workspace.boundary import is_repository

_EXAMPLE = "such as `--source git+https://github.com/plugfam/plugfam@COMMIT`"
_NAME = r"plugfam(?:\[actionlint\])?"  # plugfam, plugfam[actionlint]
# "plugfam @ git+https://example.com/plugfam@v1", or the address alone.
# No quote, backslash or line break, so it stands in a TOML string as it is.
_BY_ADDRESS = re.compile(rf"(?:(?P<name>{_NAME}) *@ *)?(?P<url>[a-z][a-z+]*://[\w.~:/?#@&+,;=%()!-]+)")
_BY_VERSION = re.compile(rf"{_NAME} *[=~<>]=?[\w.*+!=<>, ]+")  # plugfam>=1.2,<2
# …/plugfam.whl, …/v1.tar.gz?raw, …/tarball/main, …#sha256=1f2e
_ARCHIVE = re.compile(r"\.(whl|zip|tgz|tar(\.\w+)?)($|[?#])|/(tar|zip)ball\b|sha256=")
_PAGE_OF_A_REF = re.compile(r"(/-)?/(tree|commit|releases/tag)/")  # in …/plugfam/tree/v1, and GitLab's …/-/commit/1f2e


def installed() -> str:
    """Returns the requirement for the very commit, archive or folder that the running copy came from."""
    # An installer writes this file (PEP 610) for whatever it did not take from an index.
    origin = json.loads(distribution("plugfam").read_text("direct_url.json") or "null")
    if not origin:
        raise Refusal(f"This copy of plugfam does not record where it came from. Name its source, {_EXAMPLE}.")
    url = origin["url"]
    if "dir_info" in origin:  # installed from a local folder
        folder = Path(url2pathname(urlsplit(url).path))
        if folder.is_dir():
            url = _url_of_checkout(folder)
    if "vcs_info" in origin:  # installed from Git or the like
        vcs = origin["vcs_info"]
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    fragments = []
    digest = origin.get("archive_info", {}).get("hashes", {}).get("sha256")
    if digest:
        fragments.append(f"sha256={digest}")
    if origin.get("subdirectory"):
        fragments.append(f"subdirectory={origin['subdirectory']}")
    if fragments:
        url += "#" + "&".join(fragments)
    return given(url)  # which puts `plugfam @` before it, and refuses a URL with a password


def given(text: str) -> str:
    """Returns the pip requirement for `--source`, which is a requirement, a URL, or a wheel's or checkout's path."""
    if _BY_VERSION.fullmatch(text):
        return text
    found = _BY_ADDRESS.fullmatch(text)
    if found:
        name = found["name"] or "plugfam"
        return f"{name} @ {_installable(found['url'])}"
    path = Path(text)
    if path.suffix in (".whl", ".gz") and path.is_file():
        return f"plugfam @ {path.resolve().as_uri()}"
    if text and (path / "pyproject.toml").is_file():
        return f"plugfam @ {_url_of_checkout(path.resolve())}"
    raise Refusal(f"`{text}` is no source of plugfam. Give an address, a wheel or a checkout, {_EXAMPLE}.")


def cautions(requirement: str) -> list[str]:
    """Returns what the user should know before committing the requirement."""
    address = urlsplit(requirement.partition(" @ ")[2])
    if not address.scheme:
        return [f"`{requirement}` needs an index of your own. On a public one, that name may be a stranger's."]
    if address.scheme.endswith("file"):
        return [f"`{requirement}` is on this machine only. Before you push, put an address in noxfile.py."]
    if address.scheme.startswith("git+") and "@" not in address.path:
        return [f"`{requirement}` names no tag or commit, so the checks may change under you."]
    return []


def _url_of_checkout(folder: Path) -> str:
    """Returns the folder's URL. For a clean clone it names the commit, since pip rebuilds a plain folder each run."""
    with suppress(git.GitError):
        if is_repository(folder) and not git.run("--no-optional-locks", "status", "--porcelain", cwd=folder):
            return f"git+{folder.as_uri()}@{git.run('rev-parse', 'HEAD', cwd=folder)}"
    return folder.as_uri()


def _installable(url: str) -> str:
    """Returns the URL in pip's form: `https://host/plugfam/tree/v1` becomes `git+https://host/plugfam@v1`."""
    address = urlsplit(url)
    if address.password or (address.username and "http" in address.scheme):  # over SSH, `git@` is no secret
        raise Refusal("--source holds a credential, which would be committed. Leave that to Git's own config.")
    if address.scheme in ("https", "http", "ssh") and not _ARCHIVE.search(url):  # so it is a Git repository
        return "git+" + _PAGE_OF_A_REF.sub("@", url, count=1)
    return url
