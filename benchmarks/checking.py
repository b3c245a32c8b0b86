"""The parts that time `check` by itself: in its other forms, and on large inputs."""

from pathlib import Path

import family
from family import FIRST_PACKAGE
from sample import TESTED_HOSTS_IN_PROSE
from shapes import SHAPES, findings
from timing import FINDS_ERRORS, PASSES, check, command, median_time, median_times, peak_megabytes, show

from plugfam.cli.options import FORMATS
from plugfam.rules import examples


def scale(root: Path) -> None:
    """A family ten times as large."""
    large_root = root.parent / "large"
    family.write(large_root, count=300)
    large_time, usual_time = median_times(check(cwd=large_root), check(cwd=root), runs=3)
    megabytes = peak_megabytes("plugfam", "check", cwd=large_root)
    remark = f"{large_time / usual_time:.1f} times 30 packages; {megabytes} MB in the largest process"
    show("check, 300 packages", large_time, remark)


def interfaces(root: Path) -> None:
    """The other ways to call `check`."""
    time_formats(root)
    time_nox(root)
    time_changed(root)
    time_fix(root)


def time_formats(root: Path) -> None:
    jobs = [check("--format", name, cwd=root) for name in FORMATS]
    times = dict(zip(FORMATS, median_times(*jobs), strict=True))
    text_time = times.pop("text")
    for name, seconds in times.items():
        show(f"check --format {name}", seconds, f"{seconds / text_time - 1:+.0%} on text")


def time_nox(root: Path) -> None:
    direct_time, nox_time = median_times(check(cwd=root), command("nox", "-s", "check", cwd=root))
    show("nox -s check, with actionlint", nox_time, f"{nox_time - direct_time:+.2f} s")


def time_changed(root: Path) -> None:
    new_file = root / FIRST_PACKAGE / "notes.txt"
    new_file.write_text("A change")
    changed_time, alone_time = median_times(check("--changed", "main", cwd=root), check(FIRST_PACKAGE, cwd=root))
    show("check --changed, one of 30", changed_time, f"{changed_time / alone_time:.2f} times that package alone")
    new_file.unlink()


def time_fix(root: Path) -> None:
    def make_readmes_stale() -> None:
        for readme in root.glob("packages/*/README.md"):
            stale_text = readme.read_bytes().replace(TESTED_HOSTS_IN_PROSE.encode(), b"2.2.3")
            readme.write_bytes(stale_text)

    seconds = median_time(check("--fix", cwd=root), prepare=make_readmes_stale, runs=3)
    show("check --fix, drift in all 30", seconds)


def shapes(root: Path) -> None:
    """Each shape beside a quarter of it. Where time grows in step with size, that is at most four times as slow."""
    for title, shape in SHAPES.items():
        whole = root.parent / f"{shape.__name__}-whole"
        quarter = root.parent / f"{shape.__name__}-quarter"
        examples.write(whole, shape(share=1))
        examples.write(quarter, shape(share=0.25))
        statuses = FINDS_ERRORS if shape is findings else PASSES
        jobs = [check(cwd=folder, statuses=statuses) for folder in (whole, quarter)]
        whole_time, quarter_time = median_times(*jobs, runs=3)
        show(f"check, {title}", whole_time, f"{whole_time / quarter_time:.1f} times a quarter of it")
