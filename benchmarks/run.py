"""Times plugfam as users call it, each run in a new process: `nox -s bench -- [PART...]`. See docs/performance.md.

Each part is a function that gets the root of a family of 30 plugins. The root's parent is its scratch space.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import beside_peers
import checking
import family
import real_hosts
import releasing
import tenfold
from timing import run

_PARTS_IN_ORDER = (
    beside_peers.peers,
    beside_peers.plugins,
    checking.scale,
    checking.interfaces,
    checking.shapes,
    tenfold.surface,
    tenfold.large_marketplace,
    real_hosts.live,
    releasing.release,
    releasing.release_all,
    releasing.long_history,
)
PARTS = {part.__name__: part for part in _PARTS_IN_ORDER}


def main() -> None:
    part_names = sys.argv[1:] or list(PARTS)
    unknown_names = [name for name in part_names if name not in PARTS]
    if unknown_names:
        sys.exit(f"There is no part {', '.join(unknown_names)}. The parts are {', '.join(PARTS)}.")

    os.environ.pop("GITHUB_ACTIONS", None)  # with it, `check` has another default format
    with TemporaryDirectory() as scratch:
        root = Path(scratch, "family")
        family.write_repository(root)
        run("plugfam", "check", cwd=root)  # proves that the family passes, and has Python compile plugfam
        for name in part_names:
            PARTS[name](root)


if __name__ == "__main__":
    main()
