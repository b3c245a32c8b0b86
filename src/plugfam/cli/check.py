"""The `plugfam check` command, which checks each package against its contracts."""

from __future__ import annotations

import gc
import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from plugfam.cli import options
from plugfam.cli.output import chosen_format, emit, log, log_diff, log_patch, progress
from plugfam.model import plural

if TYPE_CHECKING:
    from plugfam.check.request import CheckRequest


@click.command("check")
@options.paths
@click.option("--select", multiple=True, metavar="IDS", help="Only these contracts or rules, with commas between.")
@click.option("--ignore", multiple=True, metavar="IDS", help="Not these contracts or rules.")
@options.package
@options.changed
@click.option("--fix", is_flag=True, help="Fix what is certain, and report what is left.")
@click.option("--diff", is_flag=True, help="Show what --fix or --add-ignores would change, and write nothing.")
@click.option("--add-ignores", "reason", metavar="REASON", help="Record today's findings as ignores in plugfam.toml.")
@options.reporting
def check_command(
    paths: tuple[Path, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    packages: tuple[str, ...],
    changed: str | None,
    fix: bool,
    diff: bool,
    reason: str | None,
    format_name: str | None,
    output: Path | None,
    verbose: bool,
) -> None:
    """Check each package against the contracts that it has adopted.

    PATH may be one package, a workspace, or several checkouts. No package's code is run, and no network is used.
    """
    gc.disable()  # a check makes many objects and few cycles; the engine collects between packages
    from plugfam.check.registry import MISSING_NOTE
    from plugfam.check.request import CheckRequest

    if reason is not None and not reason.strip():
        raise click.BadParameter("Say why these findings may stand.", param_hint="--add-ignores")
    if diff and (format_name not in (None, "text") or output):
        raise click.UsageError("--diff prints a patch, so it takes no --format or --output.")
    ignored = _split_at_commas(ignore)
    request = CheckRequest(
        paths=paths,
        select=_split_at_commas(select),
        # The check knows no `release/missing-note` rule. `pull_request.review` adds that warning, below.
        ignore=[identifier for identifier in ignored if identifier != MISSING_NOTE],
        packages=packages,
        changed=changed,
        fix=fix,
        ignore_reason=reason,
        with_pictures=chosen_format(format_name, output) == "html",
        progress=partial(progress, label="Checking"),
    )
    if diff:
        _print_preview(request)  # exits
    report = request.run()
    # On a branch, also warn of missing release notes, and list the tools, options and so on that the branch changes.
    if changed and report.packages and not select:
        from plugfam.release import pull_request

        warn_of_missing_notes = MISSING_NOTE not in ignored
        list_changes = verbose or bool(os.environ.get("GITHUB_STEP_SUMMARY"))
        report = pull_request.review(report, paths, changed, warns=warn_of_missing_notes, with_surface=list_changes)
    emit(report, format_name, output, verbose)


def _split_at_commas(values: tuple[str, ...]) -> list[str]:
    """Returns the single ids in `--select icons,codes --select hosts`: icons, codes and hosts."""
    identifiers = []
    for value in values:
        identifiers += [identifier.strip() for identifier in value.strip(",").split(",")]  # `icons,` is fine
    return identifiers


def _print_preview(request: CheckRequest) -> NoReturn:
    """Prints the patch of --diff, and exits with the status of the check before any fix."""
    from plugfam.check import fix

    fixed = request.preview()
    lines = fix.diff(fixed.changes)
    if sys.stdout.isatty():
        log_diff(lines)
    else:
        log_patch(b"".join(lines))
    fixed_count, ignored_count = request.counts(fixed)
    actions = f"fix {plural(fixed_count, 'finding')}"
    if request.ignore_reason:
        actions += f" and ignore {ignored_count:,}"
    files = plural(len(fixed.changes), "file")
    left = plural(len(fixed.report.findings), "finding")
    log(f"Would {actions} in {files}, and leave {left}.\n", err=True)
    sys.exit(fixed.first.exit_status)  # nothing was written, so the first check's findings still stand
