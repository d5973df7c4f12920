"""What only a real instance shows: requests at once on two processes, and Chromium's own rules."""

import time
from contextlib import ExitStack, closing
from datetime import timedelta
from http.client import HTTPConnection

import pytest
import trustme
from django.db.models import F

from apps.grants.models import Connection
from apps.oauth.models import Tally, Token
from apps.oauth.registration import PER_ADDRESS
from apps.tenancy.scoping import within
from tests.cast import make_cast, signed_in
from tests.instance import PATIENCE, Instance
from tests.oauth.site import HOST, serving
from tests.oauth.support import CALLBACK, App, answer_in
from tests.races.backstage import Backstage
from tests.races.starting_line import race
from tests.races.visitor import Visitor


@pytest.fixture(scope="module")
def running():
    with ExitStack() as stack:
        instance = Instance(workers=2)
        stack.callback(instance.close)
        backstage = stack.enter_context(Backstage(instance))
        backstage.submit(int)  # starts it while the instance starts
        yield instance.start(), backstage
        assert "Traceback" not in instance.log


def new_session(name):
    cast = make_cast(name)
    return cast.company.id, {"sessionid": signed_in(cast.user).session.session_key}


def count_connections(company_id):
    with within(company_id):
        return Connection.objects.count()


def end_the_grace(company_id):
    with within(company_id):
        Token.objects.update(refreshed_at=F("refreshed_at") - timedelta(seconds=31))


def set_registrations(count):
    Tally.objects.update(count=count)


def registered(http, *uris):
    metadata = {"redirect_uris": uris, "token_endpoint_auth_method": "none"}
    return http.post("/oauth/register", json=metadata).json()["client_id"]


def test_five_refreshes_at_once_all_survive_and_reuse_after_the_grace_ends_them(running):
    instance, backstage = running
    company_id, cookies = backstage(new_session, "parallel")
    with Visitor(instance, cookies) as http:
        app = App(registered(http, CALLBACK), resource=None)

        def ask(**fields):
            return http.build_request("POST", "/oauth/token", data={"client_id": app.client_id, **fields})

        def refresh(tokens):
            return ask(grant_type="refresh_token", refresh_token=tokens["refresh_token"])

        def status(tokens):
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            return http.post(
                "/mcp", json=ping, headers={"Authorization": f"Bearer {tokens['access_token']}"}
            ).status_code

        consent = http.fill(app.url(), decision="allow")
        clicks = race(instance, [consent] * 5)
        assert [click.status_code for click in clicks] == [303] * 5
        assert backstage(count_connections, company_id) == 1
        code = answer_in(clicks[-1].headers["Location"])["code"]
        first = http.send(ask(grant_type="authorization_code", code=code, code_verifier=app.verifier)).json()

        five = [reply.json() for reply in race(instance, [refresh(first)] * 5)]

        assert [status(tokens) for tokens in five] == [200] * 5
        backstage(end_the_grace, company_id)
        later = [http.send(refresh(tokens)).json() for tokens in five]
        assert [status(tokens) for tokens in later] == [200] * 5
        assert http.send(refresh(first)).json()["error"] == "invalid_grant"
        assert [status(tokens) for tokens in five + later] == [401] * 10

        code = answer_in(http.send(consent, follow_redirects=False).headers["Location"])["code"]
        replies = race(instance, [ask(grant_type="authorization_code", code=code, code_verifier=app.verifier)] * 5)
        assert sorted(reply.status_code for reply in replies) == [200, 400, 400, 400, 400]


def test_registrations_at_once_stop_exactly_at_the_limit(running):
    instance, backstage = running
    with Visitor(instance) as http:
        registered(http, CALLBACK)
        backstage(set_registrations, PER_ADDRESS - 2)
        request = http.build_request("POST", "/oauth/register", json={"redirect_uris": [CALLBACK]})
        replies = race(instance, [request] * 6)
    backstage(set_registrations, 0)

    assert sorted(reply.status_code for reply in replies) == [201, 201, 429, 429, 429, 429]


def test_chromium_follows_the_consent_to_loopback_https_and_an_apps_own_scheme(running, browser):
    instance, backstage = running
    _company_id, cookies = backstage(new_session, "chromium")
    page = browser.new_page(base_url=instance.url, locale="en-GB", ignore_https_errors=True)
    page.context.add_cookies([{"name": "sessionid", "value": cookies["sessionid"], "url": instance.url}])
    complaints = []
    page.on("console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text))
    with Visitor(instance) as http, serving() as local, serving(trustme.CA().issue_cert(HOST)) as hosted:
        # A hosted client's callback often sends the browser on to another site.
        hosted.says(b"", f"302 Found\r\nLocation: {local.url}/onward")
        ends = {f"{local.url}/callback": "", f"{hosted.url}/callback": f"{local.url}/onward", "stand-in://app/back": ""}
        client_id = registered(http, *ends)
        for uri, end in ends.items():
            page.goto(App(client_id, uri, None).url())
            with page.expect_request(lambda request, start=end or f"{uri}?code=": request.url.startswith(start)):
                page.get_by_role("button", name="Connect", exact=True).click()
            page.wait_for_load_state()

    assert not complaints


def test_a_401_leaves_the_connection_open_for_the_refresh_that_follows(running):
    instance, _backstage = running
    with closing(HTTPConnection(HOST, instance.port, timeout=PATIENCE)) as http:
        http.request("GET", "/healthz")
        http.getresponse().read()
        http.request("POST", "/mcp", headers={"Authorization": "Bearer gfa_expired", "Content-Length": "2"})
        time.sleep(0.5)  # the body comes late
        http.send(b"{}")
        with http.getresponse() as refusal:
            assert (refusal.status, bool(refusal.read())) == (401, True)
        http.request("GET", "/healthz")
        assert http.getresponse().status == 200
