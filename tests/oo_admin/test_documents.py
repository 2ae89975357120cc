import json

import pytest
import tomli_w

from oo_admin.documents import check_json, check_toml
from oo_admin.errors import InvalidInput

PROSE = "a.b, [c] {d} = " * 20 + "e." * 20


@pytest.mark.parametrize(
    "line",
    [
        tomli_w.dumps({"a": f'\\"{PROSE}\\'}),
        f"a = '{PROSE}\\'",
        f'a = """\n""{PROSE}\n{PROSE}""""',
        f"a = '''\n''{PROSE}\n{PROSE}''''",
        f"a = 1 # it's {PROSE}",
    ],
    ids=["basic", "literal", "long basic", "long literal", "comment"],
)
def test_toml_texts_count_as_one_value_and_hide_nothing_after_them(line):
    check_toml(line, 1)
    with pytest.raises(InvalidInput, match=f"line {line.count(chr(10)) + 2} has more than 16"):
        check_toml(f"{line}\n{'.'.join('k' * 17)} = 1", 100)


def test_json_is_counted_up_to_the_limit():
    text = json.dumps([f'"{PROSE}\\', 1, 2])
    check_json(text, 3)
    with pytest.raises(InvalidInput, match="limit of 2 values"):
        check_json(text, 2)
