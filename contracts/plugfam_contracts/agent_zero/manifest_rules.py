"""What the host and the plugin index read of a plugin: its manifest and its thumbnail."""

from plugfam.readers import image, schema
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, RuleSet, Source, Verdicts
from plugfam.rules.compare import fits
from plugfam_contracts.agent_zero.host_facts import SETTINGS_PAGE, THUMBNAIL_MAX_BYTES, THUMBNAIL_SUFFIXES

rules = RuleSet()

_TEXT_KEYS = ("title", "description", "version")
_LICENCE_FILE = Regex(r"(?i)licen[sc]e|copying")  # `LICENSE`, `Licence.md`, `COPYING`


@rules.rule("manifest", fixable=True)
def manifest(package: Package) -> Verdicts:
    """plugin.yaml has a value that the host refuses, or no usable name.

    The plugin then drops out of the list, or cannot be installed. An unquoted `version: 1.0` is a number to YAML, and
    the fix quotes it.
    """
    for problem in fits(package.manifest, schema.shipped("agent-zero")):
        if problem and _is_unquoted_number(problem):
            yield problem.copy_with(edits=[problem.at.replace(f'"{problem.at.text}"')])
        else:
            yield problem


def _is_unquoted_number(problem: Problem) -> bool:
    starts_with_digit = problem.at.text[:1].isdigit()
    return problem.subject in _TEXT_KEYS and starts_with_digit


@rules.rule("convention", severity="warning")
def convention(package: Package) -> Verdicts:
    """The plugin loads, but not as Agent Zero's plugin guide asks.

    The guide asks for a title, a description, an x.y.z version, known settings sections, no `always_enabled` and a
    LICENSE. The host ignores a key that it does not know, and lists a settings page only under a section that is named.
    """
    if any(schema.shipped("agent-zero").violations(package.manifest)):
        return  # `agent-zero/manifest` reports it
    yield from fits(package.manifest, schema.shipped("agent-zero-guide"))
    sections = package.manifest["settings_sections"]
    if package.has(SETTINGS_PAGE) and not sections.value:
        message = "There is a settings page, but no `settings_sections`"
        yield Problem(sections.span, message, "Name a section, such as `agent`.", subject="settings_sections")
    if not any(_LICENCE_FILE.match(name) for name in package.files.names(package.path)):
        yield Problem(package.span, "There is no LICENSE", "Add one beside plugin.yaml.", subject="LICENSE")


@rules.rule("thumbnail", severity="warning")
def thumbnail(package: Package) -> Verdicts:
    """The thumbnail is where the host does not look, or the plugin index would refuse it.

    The host shows `webui/thumbnail.*`. The index takes a square picture of at most 20,480 bytes.
    """
    shown = _find_thumbnail(package, "webui/thumbnail")
    misplaced = _find_thumbnail(package, "thumbnail")
    if shown:
        yield _check_picture(package.binary(shown))
    elif misplaced:
        span = package.binary(misplaced).span()
        yield Problem(span, "The host does not look for a thumbnail here", f"Move it to webui/{misplaced}.")


def _find_thumbnail(package: Package, stem: str) -> str | None:
    for suffix in THUMBNAIL_SUFFIXES:
        if package.has(f"{stem}.{suffix}"):
            return f"{stem}.{suffix}"
    return None


def _check_picture(picture: Source) -> Problem | None:
    size = _width_and_height(picture.raw)
    if not size:
        message = f"This thumbnail is {image.file_type(picture.data) or 'no picture'}, and cannot be decoded"
        return Problem(picture.span(), message, "Export it again.")
    width, height = size
    if width == height and len(picture.raw) <= THUMBNAIL_MAX_BYTES:
        return AGREES
    message = f"The index would refuse this thumbnail of {width}×{height} and {len(picture.raw):,} bytes"
    return Problem(picture.span(), message, f"Make it square, and at most {THUMBNAIL_MAX_BYTES:,} bytes.")


def _width_and_height(picture: bytes) -> tuple[int, int] | None:
    from io import BytesIO

    from PIL import Image

    try:
        return Image.open(BytesIO(picture), formats=["PNG", "JPEG", "GIF", "WEBP"]).size
    except (OSError, Image.DecompressionBombError):
        return None
