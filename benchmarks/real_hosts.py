"""The part that times `live`, in the real hosts."""

from pathlib import Path

from history import commit_all
from timing import command, median_times, run, show

HOSTS = ("opencode", "claude-code", "codex", "gemini")
PLUGIN_COUNT = 10


def live(root: Path) -> None:
    """One plugin and ten, as `plugfam new` writes them, in each host."""
    for host in HOSTS:
        folder = root.parent / f"live-{host}"
        folder.mkdir()
        for number in range(PLUGIN_COUNT):
            run("plugfam", "new", f"notes{number}", "--host", host, cwd=folder)
        commit_all(folder)

        [first_plugin] = folder.glob("*/*notes0")
        live_on_one = command("plugfam", "live", first_plugin, cwd=folder)
        live_on_all = command("plugfam", "live", cwd=folder)
        live_on_one()  # downloads the host
        one_time, all_time = median_times(live_on_one, live_on_all, runs=1)
        remark = f"{(all_time - one_time) / (PLUGIN_COUNT - 1):.2f} s for each further one"
        show(f"live, one plugin in {host}", one_time, remark)
