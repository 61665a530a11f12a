from reportgen.render.filters import with_keys


def test_a_key_is_set_as_code_and_other_text_stays_text():
    assert with_keys("<b> needs `data.target`") == "&lt;b&gt; needs <code>data.target</code>"
