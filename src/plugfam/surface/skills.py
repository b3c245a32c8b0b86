"""A package's skills: those in skills/, and those that its manifest declares."""

import posixpath
from collections.abc import Sequence

from plugfam.model import Fact, Record, Source
from plugfam.readers import front_matter
from plugfam.readers.data import Node
from plugfam.readers.front_matter import FrontMatter
from plugfam.readers.regex import Regex
from plugfam.surface.model import FileItem, Part, Place
from plugfam.workspace.files import POSSIBLE_BUILD_FOLDERS
from plugfam.workspace.package import Package, once

FILE = "SKILL.md"
NAME = Regex(r"[a-z0-9]+(?:-[a-z0-9]+)*")  # `review` or `acme-search-2`

_IN_TOP_FOLDER = Regex(r"skills/[^/]+/[^/]+")  # skills/review/SKILL.md, but not skills/git/review/SKILL.md
_IN_ANY_FOLDER = Regex(r"(^|[/-])skills?/[^/]+/SKILL\.md$")  # src/builtin-skills/review/SKILL.md
_ONLY_A_SAMPLE = Regex(r"(^|/)_*(tests?|fixtures?|examples?|templates?)_*/")  # src/__tests__/skills/a/SKILL.md
_USUAL_FOLDERS = ("src", "assets", "skill")


class Skill(Record):
    folder: str  # the `review` of skills/review/SKILL.md
    path: str
    source: Source
    front_matter: FrontMatter | None
    fields: dict[str, Fact[str]]  # `name`, `description` and `compatibility`, as far as they are stated

    @property
    def name(self) -> str:
        """The name that it states, or else its folder's."""
        if "name" in self.fields:
            return self.fields["name"].value
        return self.folder


def read_skills(package: Package) -> Part[FileItem]:
    """The skills, as a part of the surface."""
    return Part([FileItem(skill.name, [Place("folder", skill.source.span())], skill.path) for skill in skills(package)])


def declared(package: Package) -> Node:
    """The manifest's list of skills."""
    return package.manifest["jelly"]["skills"]


def names(package: Package) -> list[str]:
    """What the host should list."""
    return [skill.name for skill in skills(package)]


@once
def paths(package: Package) -> list[str]:
    """Every file under skills/, outside hidden folders."""
    return [path for path in package.paths("skills") if "/." not in path]


@once
def skills(package: Package) -> list[Skill]:
    """Returns the skills at any depth of skills/, or else those that the host finds in other folders.

    A plugin that declares `jelly.skills` loads only `skills/<name>/SKILL.md`, so deeper files do not count for it.
    """
    skill_paths = [path for path in paths(package) if path.endswith(f"/{FILE}")]
    if declared(package):
        skill_paths = [path for path in skill_paths if _IN_TOP_FOLDER.fullmatch(path)]
    elif not skill_paths:
        skill_paths = package.host.other_skills(package)
    return [_read_skill(package, path) for path in skill_paths]


def in_other_folders(package: Package) -> list[str]:
    """Returns the SKILL.md files in src/, assets/ and the folders that the package ships, less those of tests."""
    # The folder before any glob: `assets` for `assets/**/*.md`.
    listed = {posixpath.normpath(entry.text.partition("*")[0]) for entry in package.manifest["files"] if entry.text}
    found = []
    for folder in sorted(listed.union(_USUAL_FOLDERS)):
        top = folder.partition("/")[0]
        # A build folder holds only copies. `.`, `..` and "" are not subfolders of the package.
        if top not in (*POSSIBLE_BUILD_FOLDERS, ".", "..", "") and package.has_folder(folder):
            found += [path for path in package.paths(folder) if _IN_ANY_FOLDER.search(path)]
    return [path for path in dict.fromkeys(found) if not _ONLY_A_SAMPLE.search(path)]


def _read_skill(package: Package, path: str) -> Skill:
    rules = package.host.skill_rules
    keys_by_field = {"name": rules.name_keys, "description": rules.description_keys, "compatibility": ["compatibility"]}
    source = package.text(path)
    front = front_matter.read(source, [*rules.name_keys, *rules.description_keys, "compatibility"])
    fields = {}
    for field, keys in keys_by_field.items():
        stated = _first_stated(front, keys) if front else None
        if stated:
            fields[field] = stated
    *_, folder, _file = path.split("/")
    return Skill(folder, path, source, front, fields)


def _first_stated(front: FrontMatter, keys: Sequence[str]) -> Fact[str] | None:
    """The value of the first of `keys` that is there and not empty."""
    for key in keys:
        if key in front.fields and front.fields[key].value:
            return front.fields[key]
    return None
