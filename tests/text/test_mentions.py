from plans.text.mentions import mentions


def test_a_mention_is_a_whole_name_or_address_outside_code():
    yes = ["@ann", "Ask @Ann.", "(@ann@example.com)", "@ann's turn", "**@ann**, look", "`a` @ann `b`"]
    no = [
        "ann@example.com",
        "@anne",
        "@ann.lee",
        "@ann-b",
        "@ann@example.org",
        "@ann@example.com.au",
        "bo@ann",
    ]
    no += ["`@ann`", "```\n@ann\n```", "https://example.com/@ann"]
    assert [text for text in yes + no if mentions(text, "ann@example.com")] == yes
