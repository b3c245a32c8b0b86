"""The part that times `live`, in the real hosts."""

from pathlib import Path

from history import commit_all
from timing import command, median_times, run, show

VERSION_BY_HOST = {"opencode": "2.2.5", "claude-code": "2.1.358", "codex": "0.177.4", "gemini": "0.72.0"}
PLUGIN_COUNT = 5


def live(root: Path) -> None:
    """One plugin and five, as `plugfam new` writes them, in each host."""
    for host, version in VERSION_BY_HOST.items():
        folder = root.parent / f"live-{host}"
        folder.mkdir()
        for number in range(PLUGIN_COUNT):
            run("plugfam", "new", f"notes{number}", "--host", host, cwd=folder)
        commit_all(folder)

        [first_plugin] = folder.glob("*/*notes0")
        host_option = f"--host={host}@{version}"
        live_on_one = command("plugfam", "live", host_option, first_plugin, cwd=folder)
        live_on_all = command("plugfam", "live", host_option, cwd=folder)
        live_on_one()  # downloads the host
        one_time, all_time = median_times(live_on_one, live_on_all, runs=1)
        remark = f"{(all_time - one_time) / (PLUGIN_COUNT - 1):.2f} s for each further one"
        show(f"live, one plugin in {host} {version}", one_time, remark)
