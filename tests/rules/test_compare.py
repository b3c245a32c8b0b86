"""What the shared comparisons do with values that a rule's author did not expect."""

import pytest

from plugfam.model import Source
from plugfam.readers import json
from plugfam.rules.compare import resolves


@pytest.mark.parametrize(("written", "subject"), [('"GPL"', "GPL"), ("1.5", "1.5"), ('["MIT"]', '["MIT"]')])
def test_a_value_of_any_type_that_is_no_known_name_is_a_problem(written, subject):
    manifest = json.read(Source("package.json", f'{{"license": {written}}}'.encode()))
    assert resolves(manifest["license"], {"MIT"}, "Not ours", "Choose another.").subject == subject
