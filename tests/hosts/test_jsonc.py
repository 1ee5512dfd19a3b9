import json
import re

from hypothesis import given
from hypothesis import strategies as st

from handoff.hosts import jsonc

words = st.text('ab/*"\\,:]} é', max_size=3)
values = st.recursive(
    st.none() | st.integers(0, 2) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(st.sampled_from("abc"), values)
comments = st.sampled_from(["", " ", "\n", ' // a "remark", {\n', "/* two\nlines, // ] */", "//\n"])


def commented(value, data):
    tokens = re.findall(r'"(?:[^"\\]|\\.)*"|\w+|\S', json.dumps(value))
    return "".join(data.draw(comments) + token for token in tokens) + data.draw(comments)


@given(objects, objects, st.data())
def test_an_edit_says_what_was_wanted_and_no_edit_changes_nothing(old, new, data):
    text = commented(old, data)
    assert jsonc.loads(text) == old
    assert jsonc.edited(text, old) == text
    assert jsonc.loads(jsonc.edited(text, new)) == new


@given(objects, values, st.data())
def test_adding_and_removing_a_member_keeps_every_comment(old, value, data):
    text = commented(old, data)
    restored = jsonc.edited(jsonc.edited(text, old | {"new": value}), old)
    assert sorted("".join(restored.split())) == sorted("".join(text.split()))
