"""A person's browser, reduced to cookies and forms so that twenty can press a button at once."""

from html.parser import HTMLParser

import httpx2

from tests.instance import PATIENCE


class Visitor(httpx2.Client):
    def __init__(self, instance, cookies=None, headers=None):
        super().__init__(
            base_url=instance.url,
            headers=headers,
            timeout=PATIENCE,
            follow_redirects=True,
            trust_env=False,
            verify=False,  # No TLS here, and loading the authorities is slow.
            event_hooks={"response": [_never_a_server_error]},
        )
        for name, value in (cookies or {}).items():
            self.cookies.set(name, value, domain=self.base_url.host)

    def fill(self, page, **typed):
        """The request that the form with these fields would send. `page` is an address, or a page already open."""
        page = self.get(page) if isinstance(page, str) else page
        form = next((form for form in _Forms(page.text).forms if set(typed) <= form["names"]), None)
        assert form, page.text
        return self.build_request("POST", page.url.join(form["action"]), data=form["values"] | typed)

    def submit(self, page, **typed):
        return self.send(self.fill(page, **typed))

    def follow(self, reply):
        """The page on which the reply to a race leaves them."""
        self.cookies.extract_cookies(reply)
        return self.get(reply.headers["Location"]) if reply.is_redirect else reply

    def give_password(self, email, password):
        return self.submit("/accounts/login/", login=email, password=password)

    @property
    def is_signed_in(self):
        return self.get("/accounts/profile/").url.path == "/accounts/profile/"


def _never_a_server_error(reply):
    assert not reply.is_server_error, reply.request


class _Forms(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.forms = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "form":
            self.forms.append({"action": attributes.get("action") or "", "names": set(), "values": {}})
        elif tag in ("input", "button", "textarea") and (name := attributes.get("name")):
            self.forms[-1]["names"].add(name)
            is_choice = attributes.get("type") in ("checkbox", "radio")
            if tag == "input" and (not is_choice or "checked" in attributes):
                self.forms[-1]["values"][name] = attributes.get("value", "on" * is_choice)
