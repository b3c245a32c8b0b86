"""The last phase of a release, and the only one that writes: one bump commit, a tag for each package, one push."""

from __future__ import annotations

from dataclasses import replace

from plugfam.model import Record, listed, plural
from plugfam.release import Output, ReleaseError, first_few, stage
from plugfam.release.checkout import BRANCHES, TAGS, Checkout, commit_behind
from plugfam.release.commit import commit_changes
from plugfam.release.plan import Plan, PlannedRelease
from plugfam.release.tagged import Tagged
from plugfam.release.verify import TagContents, VerifiedPlan, verify
from plugfam.workspace import git


class Step(Record):
    """One thing that `apply` does, in words."""

    to_do: str
    done: str


def steps(plan: Plan) -> list[Step]:
    """What `apply` would do, in order."""
    found = []
    if plan.changes:
        found.append(_commit_step(plan))
    found += [_tag_step(release) for release in _to_tag(plan)]
    if plan.options.stage:
        found.append(_stage_step(plan))
    if _needs_push(plan):
        found.append(_push_step(plan))
    return found


def apply(checkout: Checkout, verified: VerifiedPlan, output: Output) -> None:
    """Commits, tags, stages and pushes, as the plan says. If it stops midway, the same command does the rest."""
    plan = verified.plan
    head = plan.head
    if plan.changes:
        head = _commit(checkout, plan)
        verified = _verify_again_if_changed(checkout, verified, head, output)
        output.tell(f"✓ {_commit_step(plan).done}")

    if _to_tag(plan):
        _require_unmoved_head(checkout, plan, head)
    for release in _to_tag(plan):
        _tag(checkout, release, verified.contents[release.tag], head)
        output.tell(f"✓ {_tag_step(release).done}")

    if plan.options.stage:
        stage.write([_read_back(checkout, release) for release in plan.releases], plan.options.stage)
        output.tell(f"✓ {_stage_step(plan).done}")

    if _needs_push(plan):
        _push(checkout, plan, head)
        output.tell(f"✓ {_push_step(plan).done}")


def _to_tag(plan: Plan) -> list[PlannedRelease]:
    return [] if plan.options.bump_only else plan.untagged


def _to_push(plan: Plan) -> list[PlannedRelease]:
    return [] if plan.options.bump_only else plan.unpushed


def _needs_push(plan: Plan) -> bool:
    return plan.options.push and bool(plan.unpushed)


def _tag_object(release: PlannedRelease) -> str:
    """Returns the tag's ref or, for an earlier run's tag, its id, since CI may lack that ref."""
    return release.existing_tag or TAGS + release.tag


def _read_back(checkout: Checkout, release: PlannedRelease) -> Tagged:
    target = checkout.read("rev-parse", _tag_object(release))
    return Tagged(checkout, release.tag, target, checkout.path_in_repo(release.package))


def _commit(checkout: Checkout, plan: Plan) -> str:
    """Commits the bump, and returns the new HEAD."""
    _require_unmoved_head(checkout, plan, plan.head)
    bumped_paths = {change.path for change in plan.changes}
    other_paths = sorted(set(checkout.staged()) - bumped_paths)
    if other_paths:
        why = f"Changes were staged since the checks: {first_few(other_paths)}."
        raise ReleaseError(why, "Commit or stash them first.")
    try:
        commit_changes(checkout, plan.changes, plan.message)
    except git.GitError as error:
        edited = checkout.uncommitted(except_folder=plan.options.stage)
        if edited:
            state = f"the bump is undone, except where it meets what was edited meanwhile: see {first_few(edited)}."
        else:
            state = "the files are as they were."
        raise ReleaseError(f"Git did not take the commit, so {state}", str(error)) from None
    return checkout.read("rev-parse", "HEAD")


def _verify_again_if_changed(checkout: Checkout, verified: VerifiedPlan, head: str, output: Output) -> VerifiedPlan:
    """Verifies the commit anew if a pre-commit hook, such as a formatter, changed the tree that the gates saw."""
    paths = checkout.changed_paths(verified.tree, head)
    if not paths:
        return verified
    output.tell(f"A hook changed {first_few(paths)} in the commit, so that is checked anew")
    committed_plan = replace(verified.plan, head=head, changes=(), bumped_files={})
    return verify(checkout, committed_plan, output)


def _tag(checkout: Checkout, release: PlannedRelease, contents: TagContents, head: str) -> None:
    """Tags `head` or, for a tag of just the built package, a new child commit of `head` that holds those files."""
    name = release.tag
    try:
        commit = head
        if not release.is_whole_repo_tag:
            assert contents.built, "it is None only for a tag that exists already"
            commit = checkout.commit_built_package(name, contents.built, head)
        checkout.tag(name, commit, contents.notes)
    except git.GitError as error:
        raise ReleaseError(f"Git did not make {name}.", str(error), "Fix that, and run this again.") from None


def _push(checkout: Checkout, plan: Plan, head: str) -> None:
    refs = {TAGS + release.tag: _tag_object(release) for release in _to_push(plan)}
    branch_ref = BRANCHES + plan.branch
    # A branch that the remote already has at `head` is left out, so that tags can be pushed even where the branch is
    # protected. With no tags it stays in, since `git push` with no ref at all would choose its own.
    if not refs or checkout.remote_refs.get(branch_ref) != head:
        refs[branch_ref] = head
    try:
        checkout.push(refs)
    except git.GitError as error:
        hint = _recover_from_failed_push(checkout, plan)
        raise ReleaseError(f"{plan.remote} did not take the push.", str(error), hint) from None


def _recover_from_failed_push(checkout: Checkout, plan: Plan) -> str:
    """Returns a hint on how to go on after a failed push, and deletes this run's tags if they are of no more use.

    That is so when someone else has pushed to the branch: the user must rebase, which replaces the tagged commit.
    """
    branch_ref = BRANCHES + plan.branch
    refs_now = checkout.list_remote()
    has_moved = refs_now.get(branch_ref) != checkout.remote_refs.get(branch_ref)
    # Git can report a failure although the remote took the push. Then it was this run that moved the branch.
    has_arrived = any(commit_behind(refs_now, release.tag) for release in plan.unpushed)
    if has_arrived or not has_moved:
        return "Run this again to finish. For a protected branch, use --bump-only."

    sentences = []
    for release in _to_tag(plan):
        checkout.write("tag", "--delete", release.tag)
        sentences.append(f"{release.tag} is taken back.")
    sentences.append(f"{plan.branch} has moved there. Run `git pull --rebase`, then this again.")
    return " ".join(sentences)


def _require_unmoved_head(checkout: Checkout, plan: Plan, head: str) -> None:
    if checkout.resolve("HEAD") != head or checkout.read("branch", "--show-current") != plan.branch:
        raise ReleaseError("HEAD has moved since the release was checked.", "Run this again.")


def _commit_step(plan: Plan) -> Step:
    subject = plan.message.partition("\n")[0]
    what = f'{plural(len(plan.changes), "file")} to {plan.branch} as "{subject}"'
    return Step(f"commit {what}", f"Committed {what}")


def _tag_step(release: PlannedRelease) -> Step:
    return Step(f"tag {release.tag}", f"Tagged {release.tag}")


def _stage_step(plan: Plan) -> Step:
    return Step(f"stage it in {plan.options.stage}", f"Staged it in {plan.options.stage}")


def _push_step(plan: Plan) -> Step:
    tags = [release.tag for release in _to_push(plan)]
    what = f"{listed([plan.branch, *tags])} to {plan.remote}"
    if plan.other_commits:
        what += f", with {plural(len(plan.other_commits), 'other commit')}"
    return Step(f"push {what}", f"Pushed {what}")
