"""The skills contract: each SKILL.md loads, and the manifest and the README name the ones that there are."""

import posixpath

from plugfam.readers.front_matter import yaml_error
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import (
    AGREES,
    Contract,
    Fact,
    Package,
    Problem,
    Source,
    Unread,
    Verdicts,
    join,
    listed,
    must_ship,
    once,
)
from plugfam.rules.compare import first_match, has_no_bom, resolves, same_set
from plugfam.surface.skills import FILE, NAME, Skill, declared, paths, skills
from plugfam_contracts.skills.readme import is_listed_as_own, named_skills

LIMITS = {"name": 64, "description": 1024, "compatibility": 500}  # in characters, from the Agent Skills specification

_AS_INSTRUCTIONS = Regex(rb'"instructions":\s*\[[^\]]{0,999}?SKILL\.md"')  # "instructions": ["a/SKILL.md"]
_FIRST_LINE = Regex(rb"\s*(?P<line>[^\r\n]*)")  # the "# Search" of "\n\n# Search\n"


def _is_adopted(package: Package) -> bool:
    return bool(skills(package) or declared(package) or _misplaced_skills(package))


def _skills_to_check(package: Package) -> list[Skill]:
    """Returns the skills to check, or none for a host such as Claude Code, whose skills the `parts` contract checks."""
    return [] if package.host.part_rules(package) else skills(package)


@once
def _has_own_loader(package: Package) -> bool:
    """Whether the plugin's code opens SKILL.md files by rules of its own, so that a fault in one may do no harm.

    So it is where the README has users list a SKILL.md under `instructions`, which the host reads as plain text.
    The faults are then warnings of `off-spec`, and no errors. A plugin with `jelly` or `capabilities`, or one that
    raises `SKILLS_INVALID`, is known to refuse a faulty skill, and so does not count.
    """
    if package.manifest["jelly"] or package.manifest["capabilities"] or not _skills_to_check(package):
        return False
    sources = [module.source for module in package.program.modules]
    if any(source.has(b"SKILLS_INVALID") for source in sources):
        return False
    if any(source.has(FILE.encode()) for source in sources):
        return True
    readme = package.readme
    return bool(readme and readme.source.has(b'"instructions"') and _AS_INSTRUCTIONS.search(readme.source.data))


contract = Contract(
    "skills",
    "Each skill loads, ships, and is the one that the manifest and the README name.",
    applies=_is_adopted,
    otherwise="there is no skills/*/SKILL.md",
)


@contract.rule("front-matter")
def front_matter(package: Package) -> Verdicts:
    """A skill's front matter is missing, cannot be read by its host, or lacks a name or a description.

    Agent Zero drops such a skill in silence, and an OpenCode plugin stops with `SKILLS_INVALID`. Agent Zero also drops
    a skill whose front matter is not valid YAML, as when a description holds a colon and has no quotes.
    """
    if not _has_own_loader(package):  # otherwise `off-spec` reports it, as a warning
        yield from (_check_front_matter(package, skill) for skill in _skills_to_check(package))


def _check_front_matter(package: Package, skill: Skill) -> Problem | None:
    rules = package.host.skill_rules
    first_line = skill.source.span(0, 1).lines if skill.source.data else skill.source.span()

    front = skill.front_matter
    if not front or (front.start > 0 and not rules.allows_leading_blank_lines):
        hint = "Start the file with `---`, then `name:` and `description:` lines, then `---`."
        return Problem(first_line, "This skill does not open with front matter", hint, subject=skill.folder)

    error = yaml_error(skill.source) if rules.needs_valid_yaml else None
    if error:
        message = f"The front matter is not valid YAML, so {package.host.title} skips this skill"
        hint = "Put quotes around a value that holds `: ` or starts with a bracket."
        return Problem(error.span, message, hint, subject=skill.folder)

    missing = [f"`{key}`" for key in ("name", "description") if key not in skill.fields]
    if missing:
        hint = f"A skill needs `name: {skill.folder}`, and a `description:` that says when to use it."
        message = f"The front matter has no {listed(missing, 'or')}"
        return Problem(first_line, message, hint, subject=skill.folder, details=" ".join(missing))
    return AGREES


@contract.rule("byte-order-mark", fixable=True)
def byte_order_mark(package: Package) -> Verdicts:
    """A byte order mark hides a skill's front matter.

    Some editors put one before the first `---`, where it cannot be seen. Skill loaders then find no front matter.
    """
    for skill in _skills_to_check(package):
        yield has_no_bom(skill.source, "This skill starts with a byte order mark", subject=skill.folder)


@contract.rule("name", fixable=True)
def name(package: Package) -> Verdicts:
    """A skill's name is malformed, or is not its folder's.

    A name is lower-case letters and digits, joined by single hyphens. The fix renames a skill to its folder where the
    manifest declares that folder.
    """
    if not _has_own_loader(package):  # otherwise `off-spec` reports it, as a warning
        yield from _check_names(package)


def _check_names(package: Package) -> Verdicts:
    declared_names = _declared_names(package)
    for skill in _skills_to_check(package):
        stated = skill.fields.get("name")
        if not stated:
            continue  # `front-matter` reports it
        if stated.value != skill.folder:
            message = f"This skill is named `{stated.value}`, but its folder is `{skill.folder}`"
            # Either name may be the wrong one. Only if the manifest agrees with the folder is there a safe fix.
            is_folder_right = skill.folder in declared_names and NAME.fullmatch(skill.folder)
            edits = [stated.rewrite(skill.folder)] if is_folder_right else []
            yield Problem(stated.span, message, "Give both the same name.", subject=skill.folder, edits=edits)
        elif not NAME.fullmatch(stated.value):
            hint = "Use lower-case letters and digits joined by single hyphens, here and for the folder."
            yield Problem(stated.span, f"`{stated.value}` is no valid skill name", hint, subject=skill.folder)
        else:
            yield AGREES


@contract.rule("too-long")
def too_long(package: Package) -> Verdicts:
    """A field of the front matter is over its limit.

    The limits are 64 characters for `name`, 1,024 for `description` and 500 for `compatibility`. Agent Zero drops a
    skill that is over one, in silence.
    """
    if not _has_own_loader(package):  # otherwise `off-spec` reports it, as a warning
        yield from _check_lengths(package)


def _check_lengths(package: Package) -> Verdicts:
    for skill in _skills_to_check(package):
        for key, field in skill.fields.items():
            if len(field.value) <= LIMITS[key]:
                yield AGREES
            else:
                message = f"`{key}` has {len(field.value):,} characters, and the limit is {LIMITS[key]:,}"
                yield Problem(field.span, message, "Shorten it.", subject=skill.folder, details=field.value)


@contract.rule("off-spec", severity="warning")
def off_spec(package: Package) -> Verdicts:
    """A skill that the plugin's own code loads breaks the Agent Skills specification.

    For a plugin that opens each SKILL.md itself and has no `jelly` or `capabilities`, this warning replaces the errors
    `front-matter`, `name` and `too-long`. The plugin's own loader may accept the skill, but another loader may not.
    The same goes for a plugin whose README has users list a SKILL.md under `instructions`.
    """
    if _has_own_loader(package):
        yield from (_check_front_matter(package, skill) for skill in _skills_to_check(package))
        yield from _check_names(package)
        yield from _check_lengths(package)


@contract.rule("needs-yaml", severity="warning")
def needs_yaml(package: Package) -> Verdicts:
    """A declared skill's name is quoted, or its description is wrapped.

    Plugins that declare `jelly.skills` load them by splitting each line at its first colon. They keep the quotes, and
    lose every line of a description but the first.
    """
    if not declared(package):
        return
    for skill in skills(package):
        for key, field in skill.fields.items():
            is_wrapped = "\n" in field.span.text
            is_quoted_name = key == "name" and field.span.text != field.value
            if is_wrapped or is_quoted_name:
                message = f"Only a YAML parser reads this `{key}` as it is meant"
                hint = "Write it on one line, without quotes."
                yield Problem(field.span, message, hint, subject=skill.folder, details=key)
            else:
                yield AGREES


@contract.rule("unseen")
def unseen(package: Package) -> Verdicts:
    """A skill stands where the host does not look.

    The file must be `skills/<name>/SKILL.md`, in that letter case, unless the plugin's own code spells it otherwise.
    Agent Zero does not read a SKILL.md in the plugin's top folder.
    """
    for path in _misplaced_skills(package):
        hint = f"Move it to skills/<name>/{FILE}, in that letter case."
        yield Problem(package.binary(path).span(), f"The host does not find a skill at {path}", hint, subject=path)
    yield from [AGREES] * len(_skills_to_check(package))


def _misplaced_skills(package: Package) -> list[str]:
    """Returns a SKILL.md at the top that the host ignores, and each one whose name is in another letter case."""
    if package.host.part_rules(package):
        return []  # the `parts` contract checks this host's skills
    misplaced = []
    if package.host.skill_rules.ignores_top_skill and package.has(FILE):
        misplaced.append(FILE)
    for path in paths(package):
        folder, file_name = posixpath.split(path)
        if file_name.lower() == FILE.lower() and not package.has(f"{folder}/{FILE}"):
            # A `skill.md` is fine if the plugin's own code spells it that way.
            is_loaded_by_plugin = any(module.source.has(file_name.encode()) for module in package.program.modules)
            if not is_loaded_by_plugin:
                misplaced.append(path)
    return misplaced


@contract.rule("manifest")
def manifest(package: Package) -> Verdicts:
    """`jelly.skills` and the folders in skills/ are not the same set.

    Jelly shows the declared skills, while the plugin loads every folder and stops at one that has no SKILL.md.
    """
    declaration = declared(package)
    if not declaration:
        jelly = package.manifest["jelly"]
        if jelly and skills(package):
            yield Unread(jelly.key_span, "the skills with the manifest", "`jelly` has no `skills`", "List them there.")
        return

    entries = [entry for entry in declaration if entry.text]
    file_by_folder = _file_by_folder(package)
    if {entry.text for entry in entries} == file_by_folder.keys():  # the usual case, which reads no further file
        yield from [AGREES] * len(file_by_folder)
    else:
        folders = [Fact(folder, package.binary(path).span()) for folder, path in file_by_folder.items()]
        skills_folder = Source(join(package.path, "skills"), raw=b"").span()
        yield from same_set(entries, folders, "The skill", declaration.span, skills_folder)

    for entry in entries:
        # `find` ignores letter case, since `unseen` reports a file such as skill.md.
        if entry.text in file_by_folder and not package.find(f"skills/{entry.text}/{FILE}"):
            yield Problem(entry.span, f"skills/{entry.text} has no {FILE}", "Add the file.", subject=entry.text)


def _file_by_folder(package: Package) -> dict[str, str]:
    """For each folder in skills/, a file that a finding can point at: its SKILL.md, if it has one."""
    files = {}
    for path in paths(package):
        folder, _, rest = path.removeprefix("skills/").partition("/")
        if rest:
            files[folder] = path
    for skill in skills(package):
        files[skill.folder] = skill.path
    return files


@contract.rule("not-shipped", fixable=True)
def not_shipped(package: Package) -> Verdicts:
    """A declared skill is left out of the package.

    It works in a checkout, and is missing once the plugin is installed. The fix adds `skills` to `files`.
    """
    if not declared(package):
        return
    skill_files = [skill.path for skill in skills(package)]
    yield from must_ship(
        package, skill_files, related=lambda _: [(declared(package).key_span, "declared here")], fix_by_listing="skills"
    )


@contract.rule("unknown")
def unknown(package: Package) -> Verdicts:
    """The README names a skill that is not there.

    Names are read from a table's Skill column, also as `/acme:search`, from a list of skills, also in groups under
    subheadings, and from prose such as "the `acme-search` skill". In prose, a name that is nothing like this package's
    skills is taken for someone else's.
    """
    if not package.readme:
        return
    known = {skill.name for skill in skills(package)} | {skill.folder for skill in skills(package)}
    known |= {name.rpartition(":")[2] for name in known}  # a skill may name itself `acme:notes:save`
    # A name that is declared or has a folder, and is still no skill, is reported by `manifest` or `unseen`.
    reported_elsewhere = (_declared_names(package) | _file_by_folder(package).keys()) - known
    for name in named_skills(package.readme, known):
        if name.value not in known and _may_mean_something_else(package, package.readme, name, known):
            continue
        if name.value not in reported_elsewhere:
            yield AGREES if name.value in known else _no_such_skill(package, name, known)


def _no_such_skill(package: Package, name: Fact[str], known: set[str]) -> Problem | None:
    from plugfam.surface.parts.removed import removed_parts  # a clean run needs none of that

    message = f"There is no skill `{name.value}`"
    removed = removed_parts(package).get(name.value)
    if removed:  # so it is no slip of the pen, and a similar name is likely another skill's
        return Problem(name.span, message, removed.hint, subject=name.value)
    return resolves(name, known, message, "Name a folder of skills/, or drop this.")


def _may_mean_something_else(package: Package, readme: Markdown, name: Fact[str], known: set[str]) -> bool:
    """Whether the README may mean a command, an agent, another plugin's skill or one that the code defines."""
    if not package.host.shares_folder:  # it is no marketplace plugin
        return _is_defined_in_code(package, name.value)
    if name.value in package.surface.commands or name.value in package.surface.agents:
        return True
    if any(member.name == name.value for member in package.family):
        return True
    if name.span.text.startswith(f"/{package.name}:"):  # `marketplace/unknown-command` reports it
        return True
    return not is_listed_as_own(readme, name, known)


def _is_defined_in_code(package: Package, name: str) -> bool:
    """Whether a source file is named for the skill, as src/skills/review.ts is. Such a skill has no SKILL.md."""
    for module in package.program.modules:
        folder, file_name = posixpath.split(package.relative(module.source))
        if file_name.partition(".")[0] == name and "skill" in folder.lower():
            return True
    return False


@contract.rule("opening")
def opening(package: Package) -> Verdicts:
    """A skill does not open with the family's first line.

    Set `skills.opening` to a regular expression, and the first line under the front matter must have a match. A family
    uses this to tell the model how to sign in when the plugin's tools are absent.
    """
    setting = package.setting("skills", "opening")
    if not setting.text:
        return
    for skill in skills(package):
        if not skill.front_matter:
            continue  # `front-matter` reports it
        match = _FIRST_LINE.match(skill.source.data, skill.front_matter.body)
        first_line = skill.source.span(*match.span("line")) if match else skill.source.span()
        if first_match(setting, first_line):
            yield AGREES
        else:
            message = "This skill does not open with the family's line"
            hint = "Put that line first, above the title."
            yield Problem(first_line, message, hint, related=[(setting.span, "the line")], subject=skill.folder)


def _declared_names(package: Package) -> set[str]:
    return {entry.text for entry in declared(package)}
