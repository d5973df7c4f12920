import pytest

from apps.core.addresses import clean_address


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (" Anne.O'Neil+news@EXAMPLE.Test ", "Anne.O'Neil+news@example.test"),
        ("a@x.example", "a@x.example"),
        ("a@example.com", "a@example.com"),
        ("a@Société.example", "a@xn--socit-esab.example"),
    ],
)
def test_an_address_gets_one_spelling(typed, clean):
    assert clean_address(typed) == clean_address(clean) == clean


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("a@x.example\n", "line break"),
        ("a@x.example\r\nBcc: b", "line break"),
        ("a\0@x.example", "invisible"),
        ("a@x\u200b.example", "invisible"),
        ("Anne <a@x.example>", "without a name"),
        ("a@x.example, b@x.example", "one address"),
        ("=?utf-8?q?b=40y.example=2C?=@x.example", "misread"),
        ("b%y.example@x.example", "misread"),
        ("élise@x.example", "misread"),
        ("a" * 300 + "@x.example", "too long"),
        *[(typed, "not a mail address") for typed in ("", "a", "a@", "a@test", '"a b"@x.example', "a@[127.0.0.1]")],
        *[(typed, "not a mail address") for typed in ("a,b@x.example", "a(b)@x.example", "a" * 65 + "@x.example")],
    ],
)
def test_anything_else_is_refused_with_its_reason(typed, reason):
    with pytest.raises(ValueError, match=reason):
        clean_address(typed)
