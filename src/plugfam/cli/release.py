"""The commands about releases: `plugfam status`, `release`, `notes` and `publish`."""

from __future__ import annotations

import gc
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plugfam.cli.options import paths
from plugfam.cli.output import columns, fail, log, log_diff, say, status_line
from plugfam.report.terminal import paint, printable

if TYPE_CHECKING:
    from plugfam.release.verify import VerifiedPlan

_STYLE_BY_MARK = {"✓": "pass", "!": "warning"}
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

FOLDER = click.Path(file_okay=False, path_type=Path)
dry_run_option = click.option("--dry-run", is_flag=True, help="Check everything, show the plan, and change nothing.")


@click.command("status")
@paths
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
def status_command(paths: tuple[Path, ...], format_name: str) -> None:
    """Show what each package has to release, and the least bump that fits.

    It compares the working tree with the tags of this clone. No package's code is run, and no network is used.
    """
    gc.disable()  # for speed: reading packages makes many objects and little garbage
    from plugfam.check.scope import find_family
    from plugfam.release import status_report

    with _exit_on_failure():
        entries = status_report.gather(find_family(paths).packages)
    if format_name == "json":
        say(json.dumps(status_report.as_json(entries), indent=2))
    else:
        log(status_report.as_text(entries))
    if any("error" in entry for entry in entries):
        sys.exit(1)


@click.command("release")
@click.argument("package", required=False)
@click.argument("version", required=False)
@click.option("--all", "take_all", is_flag=True, help="In place of PACKAGE: every package with something to release.")
@dry_run_option
@click.option("--push", is_flag=True, help="Push the branch and the tags: all or none.")
@click.option("--accept-breaking", is_flag=True, help="Take a version that is too small a bump for what has changed.")
@click.option("--no-live", is_flag=True, help="Do not run the plugin in its hosts.")
@click.option("--bump-only", is_flag=True, help="Commit the bump on any branch, for a pull request. Make no tag.")
@click.option("--stage", type=FOLDER, metavar="DIR", help="Leave here what `publish --from` needs.")
def release_command(
    *,
    package: str | None,
    version: str | None,
    take_all: bool,
    dry_run: bool,
    push: bool,
    accept_breaking: bool,
    no_live: bool,
    bump_only: bool,
    stage: Path | None,
) -> None:
    """Bump a package's version, build it, and tag the tree that ships.

    PACKAGE is a name, a folder or a glob. A glob takes the packages that have something to release, and their
    dependents. VERSION is one such as 1.2.3 or 2.0.0-rc.1, or patch, minor or major. Without it, the bump is the least
    that fits what has changed. After a failure, the same command finishes what is missing.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # for speed: collect garbage rarely, as there is little
    from plugfam.readers import globs
    from plugfam.release import Output, lookup, run
    from plugfam.release.plan import Options, Request

    if take_all and not version:  # in `--all minor`, click has taken `minor` for PACKAGE
        package, version = None, package
    if take_all == bool(package):  # both, or neither
        raise click.UsageError("Give either PACKAGE or --all.")
    version = _parse_version_argument(version)
    if bump_only and stage:
        raise click.UsageError("--bump-only makes no tag, so there is nothing to --stage.")
    options = Options(
        push=push, live=not no_live, bump_only=bump_only, stage=stage, dry_run=dry_run, accept_breaking=accept_breaking
    )
    output = Output(_print_lines, status_line)

    verified: VerifiedPlan | None
    arguments: list[str]  # for the `plugfam release …` command that the closing hint suggests
    with _exit_on_failure():
        if package and not globs.is_glob(package):
            verified = run.release([Request(lookup.find_package(package), version)], options, output)
            arguments = [package, verified.plan.releases[0].version]
        else:
            verified = run.release_changed(lookup.find_packages(package), version, options, output)
            arguments = [package or "--all"]
    if not verified:
        _print_lines("There is nothing to release.")
    elif dry_run:
        _show_dry_run(verified)
    else:
        _print_lines("\n" + run.next_step(verified.plan, arguments))


def _parse_version_argument(version: str | None) -> str | None:
    from plugfam.release import SIZES, bump

    if version is None:
        return None
    version = version.removeprefix("v")
    if version not in SIZES and not bump.is_releasable(version):
        raise click.BadParameter("Give patch, minor, major, or a version such as 1.2.3-rc.1.", param_hint="VERSION")
    return version


@click.command("notes")
@click.argument("package")
@click.argument("version", required=False)
def notes_command(package: str, version: str | None) -> None:
    """Print a version's release notes.

    VERSION is by default the one in the manifest. `unreleased` gives the notes of the next one. A tag stands for
    both PACKAGE and VERSION.
    """
    from plugfam.release import lookup

    with _exit_on_failure():
        text = lookup.find_notes(package, version)
    if sys.stdout.isatty():
        _print_lines(text.rstrip())
    else:  # for a file or a program, so byte for byte and in UTF-8
        click.echo(text.encode(), nl=False)


@click.command("publish")
@click.argument("tags", nargs=-1, metavar="[TAG]...")
@click.option("--from", "folder", type=FOLDER, metavar="DIR", help="Push and publish what `release --stage` left here.")
@dry_run_option
def publish_command(tags: tuple[str, ...], folder: Path | None, dry_run: bool) -> None:
    """Make each tag's GitHub Release, with notes, an archive and its digest.

    TAG must be pushed, and is rebuilt and compared first. --from runs none of the package's code. The token comes from
    GITHUB_TOKEN or GH_TOKEN.
    """
    from plugfam.release import publish

    if bool(tags) == bool(folder):  # both, or neither
        raise click.UsageError("Give either TAG or --from DIR.")
    with _exit_on_failure():
        if tags:
            publish.publish_tags(tags, _print_lines, dry_run=dry_run)
        elif folder:
            publish.publish_staged(folder, _print_lines, dry_run=dry_run)


@contextmanager
def _exit_on_failure() -> Iterator[None]:
    """Prints whatever stops the work, and exits with 1, or with the status of the report that failed."""
    from plugfam.model import Unreadable
    from plugfam.packagers import ArtifactError
    from plugfam.release import ReleaseError
    from plugfam.report import text
    from plugfam.workspace.git import GitError

    try:
        yield
    except ReleaseError as error:
        if not error.report:
            fail(str(error), 1)
        for finding in error.report.findings:
            log("\n".join(["", *text.finding(finding, columns()), "\n"]), err=True)
        fail(str(error), error.report.exit_status)
    except Unreadable as error:
        fail(f"{error.span.source.path}:{error.span.line}: {error.message}.\n{error.help}", 1)
    except (ArtifactError, GitError) as error:
        fail(str(error), 1)


def _print_lines(text: str) -> None:
    """Prints the text safely. A `✓` or `!` at the start of a line gets its colour."""
    for raw_line in text.split("\n"):
        line = printable(raw_line)
        mark = line[:1]
        if mark in _STYLE_BY_MARK:
            line = paint(mark, _STYLE_BY_MARK[mark]) + line.removeprefix(mark)
        log(f"{line}\n")


def _show_dry_run(verified: VerifiedPlan) -> None:
    from plugfam.check import fix
    from plugfam.release.apply import steps

    plan = verified.plan
    if plan.changes:
        say(paint("\nThe bump", "bold"))
        log_diff(fix.diff(plan.changes), indent="  ")
    for tag, contents in verified.contents.items():
        _show_section(f"The files of {tag}", contents.files)
        _show_section("The notes", contents.notes.splitlines())
    say("")
    for step in steps(plan):
        _print_lines(f"Would {step.to_do}")
    say("This was a dry run: nothing has changed.")


def _show_section(title: str, lines: Iterable[str]) -> None:
    say(paint(f"\n{title}", "bold"))
    for line in lines:
        _print_lines(f"  {line}".rstrip())
