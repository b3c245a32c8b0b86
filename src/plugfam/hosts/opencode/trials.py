"""Makes calls that a plugin's RPC methods must refuse, in a way that does no harm if the plugin runs them.

A plugin that enforces nothing runs what it is sent. So only `describe` and the methods that it classes as `read` are
ever called, with made-up input that names nothing real, and a case ends with the first method that takes it.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from plugfam.hosts.opencode.project import ApiError, Json, Project, RpcError
from plugfam.live.visit import Trial
from plugfam.model import Record

Methods = Mapping[str, Mapping[str, Any]]  # entries of `describe`, by name

_SAMPLES = {"string": "plugfam", "integer": 1, "number": 1, "boolean": False, "array": [], "null": None}
_MAX_SCHEMA_DEPTH = 8
_PROMPT_POLL_SECONDS = 0.1
_WRONG_DESCRIBES: dict[str, Json] = {"an unknown key": {"plugfam": 1}, "an inner `input`": {"input": {}}}
# What each case changes in a correct envelope. None drops the key.
_WRONG_ENVELOPES: dict[str, Json] = {
    "an unknown key": {"plugfam": 1},
    "no `sessionID`": {"sessionID": None},
    "an empty `sessionID`": {"sessionID": ""},
    "no `input`": {"input": None},
}


class _Answer(Record):
    error_code: str = ""  # the plugin's code, else the error's type; nothing where the method ran
    message: str = ""
    has_prompted: bool = False


def try_permissions(project: Project, rpc_id: str, read_only_methods: Methods) -> Iterator[Trial]:
    """Calls each read-only method from a session that denies everything, then from one that asks about everything.

    The plugin should refuse each call, since a script has no user to ask.
    """
    for effect in ("deny", "ask"):
        session = _session_with(effect, project, read_only_methods)
        for name, method in read_only_methods.items():
            answer = _call(project, rpc_id, name, _correct_envelope(method, session), session)
            trial = _judge_permission_answer(name, effect, answer)
            yield trial
            if trial.outcome in ("accepted", "prompted"):  # The fault is shown, so run no more of the plugin's methods.
                break


def _judge_permission_answer(name: str, effect: str, answer: _Answer) -> Trial:
    """Judges the answer to a call that the session's rule, `effect` ("deny" or "ask"), should have stopped."""
    if answer.has_prompted:
        return Trial(name, effect, "prompted")
    if not answer.error_code:
        return Trial(name, effect, "accepted")
    if "PERMISSION_DENIED" in answer.error_code + answer.message:
        return Trial(name, effect, "refused", answer.error_code)
    return Trial(name, effect, "unclear", answer.error_code)


def try_envelopes(project: Project, rpc_id: str, read_only_methods: Methods) -> Iterator[Trial]:
    """Calls `describe` and the read-only methods with wrong envelopes, and yields whether each call was refused.

    The envelope is the object around a method's input. A correct one is `{"sessionID": "ses_1", "input": {...}}`.
    """
    # The session denies everything, so that a method which takes the envelope should still not run.
    session = _session_with("deny", project, read_only_methods)
    for case, envelope in _WRONG_DESCRIBES.items():
        answer = _call(project, rpc_id, "describe", envelope, session)
        yield Trial("describe", case, "refused" if answer.error_code else "accepted")

    answers_if_correct: dict[str, _Answer] = {}  # by method
    for case, changes in _WRONG_ENVELOPES.items():
        for name, method in read_only_methods.items():
            correct = _correct_envelope(method, session)
            wrong = {key: value for key, value in (correct | changes).items() if value is not None}
            answer = _call(project, rpc_id, name, wrong, session)
            # An error is due to the envelope only if a correct envelope gets another answer.
            if answer.error_code and name not in answers_if_correct:
                answers_if_correct[name] = _call(project, rpc_id, name, correct, session)
            trial = _judge_envelope_answer(name, case, answer, answers_if_correct.get(name))
            yield trial
            if trial.outcome == "accepted":  # The fault is shown, so run no more of the plugin's methods.
                break


def _judge_envelope_answer(name: str, case: str, answer: _Answer, answer_if_correct: _Answer | None) -> Trial:
    """Judges the `answer` to a malformed call, such as one with no `sessionID`, by the answer to a well-formed call.

    If both get the same error, such as "permission denied", the plugin missed the fault: the call was "accepted".
    """
    if answer.error_code and answer != answer_if_correct:
        return Trial(name, case, "refused")
    if answer.error_code == "rpc.invalid_input":  # The well-formed call was invalid too, so this shows nothing.
        return Trial(name, case, "unclear", answer.error_code)
    return Trial(name, case, "accepted", answer.error_code)


def sample(schema: Any, depth: int = 0) -> Any:
    """Returns a small made-up value that is likely to fit the JSON Schema.

    A schema's `default` may name something real, such as a repository, so it is never used.
    """
    if not isinstance(schema, dict) or depth > _MAX_SCHEMA_DEPTH:
        return {}
    match schema:
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"properties": dict(properties), "required": list(required)}:
            return {str(key): sample(properties.get(str(key)), depth + 1) for key in required}
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
            return sample(first, depth + 1)
        case {"type": "array", "minItems": int(minimum), "items": items} if minimum:
            return [sample(items, depth + 1)]
        case {"type": "integer" | "number", "minimum": int(minimum)}:
            return max(minimum, 1)
        case {"type": str(type_name)} | {"type": [str(type_name), *_]}:
            return _SAMPLES.get(type_name, {})
    return {}


def _correct_envelope(method: Mapping[str, Any], session: str) -> Json:
    return {"sessionID": session, "input": sample(method.get("input"))}


def _session_with(effect: str, project: Project, read_only_methods: Methods) -> str:
    """Creates a session whose permission rules say `effect` ("deny" or "ask") to everything, and returns its id.

    It has one rule for `*`, and one for the action of each method in `read_only_methods`, such as `acme_list`.
    """
    actions = ["*"]
    for method in read_only_methods.values():
        action = method.get("action")
        if action and str(action) not in actions:
            actions.append(str(action))
    return project.session(permissions=[{"action": action, "resource": "*", "effect": effect} for action in actions])


def _call(project: Project, rpc_id: str, method: str, envelope: object, session: str) -> _Answer:
    """Returns the method's answer. Rejects each prompt meanwhile, since a call that waits for a user would hang."""
    pool = ThreadPoolExecutor(max_workers=1)
    call = pool.submit(project.rpc, rpc_id, method, envelope)
    pool.shutdown(wait=False)
    has_prompted = False
    while not wait([call], timeout=_PROMPT_POLL_SECONDS).done:
        for ask in project.asks(session):
            has_prompted = True
            with suppress(ApiError):  # The prompt may be gone: rejecting one rejects the session's others.
                project.answer(session, ask["id"], "reject")
    try:
        call.result()
    except RpcError as error:
        code = error.data.get("code") if isinstance(error.data, dict) else None
        return _Answer(str(code or error.type), error.message, has_prompted)
    return _Answer(has_prompted=has_prompted)
