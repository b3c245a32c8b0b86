"""A package whose build is a task of another program, and no script."""

import pytest

from plugfam.testing.rules import check, commit
from support import fired


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"mise.toml": "", ".gitignore": "dist/\n"}, []),
        ({"mise.toml": ""}, ["package/missing-entry"]),
        ({".gitignore": "dist/\n"}, ["package/missing-entry"]),
    ],
)
def test_an_ignored_entry_awaits_the_task(tmp_path, files, expected):
    commit(tmp_path, {"package.json": '{ "name": "acme", "main": "dist/index.js" }', **files})
    assert fired(check(tmp_path, {}, "package/missing-entry")) == expected
