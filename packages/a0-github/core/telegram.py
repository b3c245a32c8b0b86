"""Send a report through the Telegram Bot API."""

import json
import time
from collections.abc import Iterable, Iterator
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from . import Problem

API = "https://api.telegram.org"
LIMIT = 4096  # UTF-16 units a message.
ATTEMPTS = 3


def send(token: str, chat: str, blocks: Iterable[str]) -> None:
    for text in _messages(blocks):
        # With no parse_mode, a title's markup stays text.
        body = {"chat_id": chat, "text": text, "link_preview_options": {"is_disabled": True}}
        url = f"{API}/bot{quote(token, safe=':')}/sendMessage"
        _post(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"}))


def _messages(blocks: Iterable[str]) -> Iterator[str]:
    message = ""
    for block in blocks:
        longer = f"{message}\n\n{block}" if message else block
        if len(longer.encode("utf-16-le")) > 2 * LIMIT:
            yield message
            longer = block
        message = longer
    yield message


def _post(request: Request) -> None:
    """The URL holds the token, so no error may repeat it."""
    for attempt in range(1, ATTEMPTS + 1):
        try:
            urlopen(request, timeout=30).close()
            return
        except HTTPError as error:
            if error.code != 429 or attempt == ATTEMPTS:
                raise Problem(f"Telegram answered {error.code}: {error.read(200).decode(errors='replace')}") from None
            time.sleep(min(int(error.headers.get("Retry-After", 5)), 60))
        except OSError as error:
            raise Problem(f"Telegram is out of reach: {error}") from None
