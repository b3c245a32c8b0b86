"""The parts that time `check` beside other tools."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import marketplace
from family import FIRST_PACKAGE
from history import commit_all
from timing import FINDS_ERRORS, PASSES, Job, check, command, median_time, median_times, run, show

PUBLINT = "publint@0.3.25"
SKILLSAW_RULES = ("agentskill-valid", "agentskill-name", "agentskill-description")
REAL_MARKETPLACE = "PLUGFAM_BENCH_MARKETPLACE"  # the environment variable that names a checkout of one


def peers(root: Path) -> None:
    """`check` beside the tools that do a part of its work."""
    scratch = root.parent
    run("npm", "install", "--prefix", scratch, PUBLINT, cwd=scratch)
    publint = scratch / "node_modules/.bin/publint"
    packages = sorted(root.glob("packages/*"))

    def publint_on_all() -> None:
        with ThreadPoolExecutor(max_workers=2) as pool:
            futures = [pool.submit(run, publint, cwd=package) for package in packages]
        for future in futures:
            future.result()  # raises what the run raised

    publint_on_one = command(publint, cwd=root / FIRST_PACKAGE)
    skillsaw_options = [f"--rule={rule}" for rule in SKILLSAW_RULES]
    skillsaw = command("skillsaw", "lint", *skillsaw_options, cwd=root)

    show_beside_peer("check, 30 packages", check(cwd=root), "publint", publint_on_all)
    show_beside_peer("check, one package", check(FIRST_PACKAGE, cwd=root), "publint", publint_on_one)
    show_beside_peer("check --select skills, 30 packages", check("--select", "skills", cwd=root), "skillsaw", skillsaw)
    show("--help", median_time(command("plugfam", "--help", cwd=root)))


def show_beside_peer(work: str, our_job: Job, peer_name: str, peer_job: Job) -> None:
    our_time, peer_time = median_times(our_job, peer_job, runs=5)
    show(work, our_time, f"{peer_time / our_time:.1f} times as fast as {peer_name} ({peer_time:.2f} s)")


def plugins(root: Path) -> None:
    """A marketplace of 100 plugins, with all the default rules of both tools."""
    marketplace_root = root.parent / "marketplace"
    marketplace.write(marketplace_root)
    commit_all(marketplace_root)
    skillsaw = command("skillsaw", "lint", cwd=marketplace_root)
    show_beside_peer("check, a marketplace of 100 plugins", check(cwd=marketplace_root), "skillsaw", skillsaw)

    if os.environ.get(REAL_MARKETPLACE):
        time_real_marketplace(Path(os.environ[REAL_MARKETPLACE]).resolve())
    else:
        print(f"To time a real marketplace too, set {REAL_MARKETPLACE} to a checkout of one.")


def time_real_marketplace(checkout: Path) -> None:
    """Either tool may find errors in it."""
    statuses = PASSES + FINDS_ERRORS
    skillsaw = command("skillsaw", "lint", cwd=checkout, statuses=statuses)
    our_check = check(cwd=checkout, statuses=statuses)
    show_beside_peer(f"check, the marketplace in {checkout.name}", our_check, "skillsaw", skillsaw)
