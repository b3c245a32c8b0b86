"""Checks that every place which repeats the package's version has the one in the manifest."""

import re

from plugfam.packagers.node_scripts import requires_semver
from plugfam.readers.data import Node, show
from plugfam.rules import AGREES, Package, Problem, RuleSet, Stated, Verdicts
from plugfam.rules.compare import same_value
from plugfam.surface import install_specs
from plugfam.surface.version import badges, committed_bundles, copies, has_fallen_behind, is_placeholder, version
from plugfam.versions import is_version

rules = RuleSet()

_FILLED_IN_BY_THE_BUILD = rb"__(?:PKG_|PACKAGE_|PLUGIN_)?VERSION__"  # __VERSION__, __PKG_VERSION__


@rules.rule("bad-version")
def bad_version(package: Package) -> Verdicts:
    """The version in package.json is no semantic version.

    npm cannot pack it, and nothing else can be compared with it.
    """
    stated = version(package)
    if not stated or not requires_semver(package):
        return
    if is_version(stated.text):
        yield AGREES
    else:
        yield Problem(stated.span, f"{show(stated.value)} is no version", 'Write it as "1.2.3" or "1.2.3-rc.1".')


@rules.rule("version-drift", fixable=True)
def version_drift(package: Package) -> Verdicts:
    """Another file states another version than the manifest.

    These repeat it: package-lock.json, another host's manifest such as .claude-plugin/plugin.json, a version badge in
    the README, a `PLUGIN_VERSION` or `PACKAGE_VERSION` constant, and a committed bundle that holds that constant or the
    manifest itself. Name any further place in a `facts` entry. The fix rewrites a version that Git shows the
    manifest had. A placeholder in the manifest, such as `0.0.0-development`, is compared with nothing.
    """
    if _valid_version(package):
        for copy in copies(package):
            yield _same_version(package, copy, "The version")
    elif version(package).text and not requires_semver(package):
        # Some hosts allow a version such as `1.0`. Then only the README's badges are compared.
        for badge in badges(package):
            yield _same_version(package, badge, "The version")


@rules.rule("stale-spec", fixable=True)
def stale_spec(package: Package) -> Verdicts:
    """A Git install spec names another version than the manifest.

    Whoever copies it installs an old release, or one that does not exist. A spec in the docs, the source or the
    workspace's README counts when it names the package's `repository` and its tag form. Write `#v<old version>` where
    no one release is meant. A pin that is old on purpose is left alone: one in a warning or an upgrade note, or after
    words such as "to stay on OpenCode 1".
    """
    if _valid_version(package):
        for spec in install_specs.specs(package):
            yield _same_version(package, spec, "The version to install")


@rules.rule("stale-bundle", severity="warning")
def stale_bundle(package: Package) -> Verdicts:
    """The committed bundle seems to be from another version.

    The source takes its version from the build, through a name such as `__VERSION__`, and no script in dist/ holds the
    manifest's. A Git install runs no build, so it gets this bundle.
    """
    in_manifest = _valid_version(package)
    bundles = committed_bundles(package)
    if not in_manifest or not bundles:
        return
    placeholder = next(package.program.mentions(_FILLED_IN_BY_THE_BUILD, with_text=b"VERSION__"), None)
    if not placeholder:
        return
    if any(copy.span.source in bundles for copy in copies(package)):
        return  # `version-drift` compares that copy.
    # 1.2.3, but not 1.2.30 or 1.2.3-rc
    whole_version = re.compile(re.escape(in_manifest.text.encode()) + rb"(?![.-]?\w)")
    if any(whole_version.search(bundle.data) for bundle in bundles):
        yield AGREES
    else:
        related = [(placeholder.span, "the build puts the version here")]
        yield Problem(
            in_manifest.span, f"Nothing in dist/ holds {in_manifest.text}", "Build again, and commit dist/.", related
        )


def _same_version(package: Package, stated: Stated[str], what: str) -> Problem | None:
    return same_value(stated, version(package), what, mend=has_fallen_behind(package, stated))


def _valid_version(package: Package) -> Node | None:
    stated = version(package)
    return stated if is_version(stated.text) and not is_placeholder(stated.text) else None
