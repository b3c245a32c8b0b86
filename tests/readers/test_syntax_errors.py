"""A file that does not parse is refused at the right place, with the cause."""

import pytest

from plugfam.model import Source, Unreadable
from plugfam.readers.by_suffix import read_data


def refusal(name, text):
    with pytest.raises(Unreadable) as raised:
        read_data(Source(name, text.encode()))
    return raised.value


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("", "It is empty"),
        (" \r\n", "It is empty"),
        ('// Acme\n{"a": 1}', "no comments"),
        ('{"a": 1 /* one */}', "no comments"),
        ('{\r\n  "a": 1,\r\n}', "no comma after the last item"),
        ('{"a": [1, ]}', "no comma after the last item"),
        ('{"a": 1, b: 2}', "Fix the syntax"),
        ('{"a": 1', "Fix the syntax"),
    ],
)
def test_a_usual_mistake_in_json_is_named(text, hint):
    assert hint in refusal("package.json", text).help


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", '{\n  "a": 1,\n  "b": 2\n}'), ("a.yaml", "c: 0\na: 1\nb: 2\n"), ("a.toml", "c = 0\na = 1\nb = 2\n")],
)
def test_what_pasting_leaves_behind_is_named(name, text):
    assert "Markdown fence" in refusal(name, f"```\n{text}\n```\n").help
    assert "Line 2 has a no-break space" in refusal(name, text.replace(" 1", "\u00a01")).help
    assert "Fix the syntax" in refusal(name, text.replace("1", '"one\u00a0two" ]')).help


def test_an_error_in_toml_is_marked_right_after_an_accent():
    assert refusal("plugfam.toml", 'reason = "déjà vu" oops\n').span.text == "o"


def test_no_key_is_added_where_it_could_land_in_a_comment():
    document = read_data(Source("deno.jsonc", b'{\n  "a": 1 // one\n}\n'))
    assert document["b"].set(2).changes_nothing
    assert not document["a"].set(2).changes_nothing
