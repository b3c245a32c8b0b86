"""The manifest's version is the truth, and every other place follows."""

import re

from plugfam.claims import versions as claims
from plugfam.model import Span
from plugfam.readers.data import Node, show
from plugfam.rules import AGREES, Package, Problem, Verdicts
from plugfam.rules.compare import same_value
from plugfam.rules.package.entries import contract


@contract.rule("bad-version")
def bad_version(package: Package) -> Verdicts:
    """The version in package.json is no semantic version.

    npm cannot pack it, and nothing else can be held to it.
    """
    if package.manifest_path == "package.json" and (stated := claims.version(package)):
        message, hint = f"{show(stated.value)} is no version", 'Write it as "1.2.3" or "1.2.3-rc.1".'
        yield AGREES if _truth(package) else Problem(stated.span, message, hint)


@contract.rule("version-drift", fixable=True)
def version_drift(package: Package) -> Verdicts:
    """Another file states another version than the manifest.

    These repeat it: package-lock.json, another host's manifest such as .claude-plugin/plugin.json, a version badge in
    the README, a `PLUGIN_VERSION` or `PACKAGE_VERSION` constant, and a committed bundle that holds that constant or the
    manifest itself. Name any further place in a `facts` entry.
    """
    if truth := _truth(package):
        for copy in claims.copies(package):
            yield same_value(copy, truth, "The version", mend=True)


@contract.rule("stale-spec", fixable=True)
def stale_spec(package: Package) -> Verdicts:
    """A Git install spec names another version than the manifest.

    Whoever copies it installs an old release, or one that does not exist. A spec in the docs, the source or the
    workspace's README counts when it names the package's `repository` and its tag form. Write `#v<old version>` where
    no one release is meant. The fix spares a spec that seems to be old on purpose, beside a current one.
    """
    if truth := _truth(package):
        specs = claims.specs(package)
        current = {spec.span.source for spec in specs if spec.value == truth.text}
        for spec in specs:
            is_meant = spec.value != truth.text and spec.span.source in current and _is_about_the_past(spec.span)
            yield same_value(spec, truth, "The version to install", mend=not is_meant)


@contract.rule("stale-bundle", severity="warning")
def stale_bundle(package: Package) -> Verdicts:
    """The committed bundle seems to be from another version.

    The source takes its version from the build, through a name such as `__VERSION__`, and no script in dist/ holds the
    manifest's. A Git install runs no build, so it gets this bundle.
    """
    truth, bundles = _truth(package), claims.committed_bundles(package)
    defined = next(package.program.mentions(rb"__(?:PKG_|PACKAGE_|PLUGIN_)?VERSION__"), None) if bundles else None
    if truth and defined and not any(copy.span.source in bundles for copy in claims.copies(package)):
        wanted = re.compile(re.escape(truth.text.encode()) + rb"(?![.-]?\w)")
        related = [(defined.span, "the build puts the version here")]
        problem = Problem(truth.span, f"Nothing in dist/ holds {truth.text}", "Build again, and commit dist/.", related)
        yield AGREES if any(wanted.search(bundle.data) for bundle in bundles) else problem


def _is_about_the_past(span: Span) -> bool:
    lead = span.source.data[max(0, span.start - 200) : span.start]
    return bool(re.search(rb"(?i)\b(old|older|previous|earlier|last|stay|legacy|remove|downgrade|roll back)\b", lead))


def _truth(package: Package) -> Node | None:
    stated = claims.version(package)
    return stated if claims.is_version(stated.text) else None
