"""The HTTP formats of OpenAI, Anthropic and Gemini, in which our fake model reads tool results and replies."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from plugfam.model import Record

Json = dict[str, Any]

_CLOSING_TEXT = "Done."


class ToolCall(Record):
    id: str
    tool: str
    arguments: Mapping[str, Any]


class ModelApi(Record):
    reply: Callable[[ToolCall | None], str]  # the stream that makes the call, or else ends the turn
    tool_results: Callable[[Json], list[str]]  # what each call so far gave, from a request


def by_path(path: str) -> ModelApi | None:
    """Returns the API that a request is for, if any."""
    route, _, _query = path.partition("?")
    if route == "/v1/chat/completions":
        return ModelApi(_openai_chat_reply, _openai_chat_tool_results)
    if route == "/v1/responses":
        return ModelApi(_openai_responses_reply, _openai_responses_tool_results)
    if route == "/v1/messages":
        return ModelApi(_anthropic_reply, _anthropic_tool_results)
    if route.startswith("/v1beta/models/") and route.endswith(":streamGenerateContent"):
        return ModelApi(_gemini_reply, _gemini_tool_results)
    return None


def _stream(events: list[Json]) -> str:
    """Returns the events as server-sent events. An event that has a `type` is also named by it."""
    stream = ""
    for event in events:
        if "type" in event:
            stream += f"event: {event['type']}\n"
        stream += f"data: {json.dumps(event)}\n\n"
    return stream


def _as_text(result: object) -> str:
    return result if isinstance(result, str) else json.dumps(result)


def _openai_chat_reply(call: ToolCall | None) -> str:
    """Returns the tool call, or a closing text if there is none, in OpenAI's Chat Completions format."""
    delta: Json = {"role": "assistant", "content": _CLOSING_TEXT}
    finish_reason = "stop"
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        tool_call = {"index": 0, "id": call.id, "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [tool_call]}
        finish_reason = "tool_calls"
    events: list[Json] = [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]},
    ]
    return _stream(events) + "data: [DONE]\n\n"


def _openai_chat_tool_results(request: Json) -> list[str]:
    return [_as_text(message["content"]) for message in request["messages"] if message["role"] == "tool"]


def _openai_responses_reply(call: ToolCall | None) -> str:
    """Returns the tool call, or a closing text if there is none, in OpenAI's Responses format."""
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": _CLOSING_TEXT}]}
    if call:
        item = {"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": json.dumps(call.arguments)}
    events: list[Json] = [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]
    return _stream(events)


def _openai_responses_tool_results(request: Json) -> list[str]:
    return [_as_text(item["output"]) for item in request["input"] if item.get("type") == "function_call_output"]


def _anthropic_reply(call: ToolCall | None) -> str:
    """Returns the tool call, or a closing text if there is none, in Anthropic's Messages format."""
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": _CLOSING_TEXT}
    message_id = "last"  # The host merges messages that have the same id, so each reply needs its own.
    stop_reason = "end_turn"
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        message_id = call.id
        stop_reason = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": message_id, "type": "message", "role": "assistant", "model": "scripted", "content": []}
    events: list[Json] = [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]
    return _stream(events)


def _anthropic_tool_results(request: Json) -> list[str]:
    results = []
    for message in request["messages"]:
        if isinstance(message["content"], list):  # else it is plain text
            results += [_as_text(part["content"]) for part in message["content"] if part["type"] == "tool_result"]
    return results


def _gemini_reply(call: ToolCall | None) -> str:
    """Returns the tool call, or a closing text if there is none, in Gemini's format."""
    part: Json = {"text": _CLOSING_TEXT}
    if call:
        part = {"functionCall": {"id": call.id, "name": call.tool, "args": call.arguments}}
    return _stream([{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}])


def _gemini_tool_results(request: Json) -> list[str]:
    results = []
    for message in request["contents"]:
        for part in message["parts"]:
            if "functionResponse" in part:
                results.append(_as_text(part["functionResponse"]["response"]))
    return results
