import ssl

import pytest
import trustme

from apps.core.fetching import FetchError, TooLarge, fetch
from apps.core.network import ForbiddenAddress
from tests.oauth.site import HOST, serving

LIMITS = {"seconds": 20, "max_bytes": 5}


def test_a_get_and_a_post_carry_their_headers_and_body(site):
    assert fetch(f"{site.url}/a?b=c", **LIMITS).body == b"Hello"
    assert fetch(site.url, body=b"news", headers={"X-Signature": "abc"}, **LIMITS).status == 200

    got, posted = site.received
    assert got[:2] == ("GET", "/a?b=c")
    assert (posted[0], posted[2]["X-Signature"], posted[3]) == ("POST", "abc", b"news")


def test_a_redirect_is_not_followed(site):
    site.says(b"", f"302 Found\r\nLocation: {site.url}/next")

    assert fetch(site.url, **LIMITS).status == 302
    assert len(site.received) == 1


def test_an_answer_without_end_is_cut_by_size_or_by_time(site):
    site.never_ends(b"x" * 1000)
    with pytest.raises(TooLarge):
        fetch(site.url, **LIMITS)
    site.never_ends(b"x", pause=0.02)
    with pytest.raises(TimeoutError):
        fetch(site.url, seconds=0.3, max_bytes=10_000)


@pytest.mark.parametrize("answer", [b"220 mail\r\n", b"HTTP/1.0 200 OK\r\nContent-Length: 4\r\n\r\nab"])
def test_an_answer_that_is_not_whole_http_is_an_error(authority, answer):
    with serving() as site:
        site.answer = lambda: [answer]
        with pytest.raises(FetchError):
            fetch(site.url, **LIMITS)


def test_a_certificate_of_another_authority_or_name_is_refused(authority):
    for certificate in (trustme.CA().issue_cert(HOST), authority.issue_cert("other.example")):
        with serving(certificate) as site, pytest.raises(ssl.SSLCertVerificationError):
            fetch(site.url, **LIMITS)


def test_a_private_or_malformed_address_is_never_reached(site, settings):
    for url in (site.url.replace("https", "ftp"), site.url.replace("//", "//me:secret@"), f"{site.url}/a b"):
        with pytest.raises(FetchError):
            fetch(url, **LIMITS)
    settings.ALLOWED_NETWORKS = []
    with pytest.raises(ForbiddenAddress):
        fetch(site.url, **LIMITS)
    assert not site.received
