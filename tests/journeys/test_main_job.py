"""An AI asks to send a mail, a person clicks, and it leaves once. Every part is real."""

import json
import re
import subprocess

from tests.instance import wait_until
from tests.journeys.people import Assistant, Person, add_sample
from tests.smtp import HOST, SmtpServer


def test_from_a_click_to_a_cap_to_a_stop(make_instance, browser):
    instance = make_instance(env={"GARDEFOU_ALLOWED_NETWORKS": HOST}).start()
    with SmtpServer() as smtp:
        sample = add_sample(instance, "--smtp", f"smtp://{HOST}:{smtp.port}")
        ai = Assistant(instance, sample["key"])

        def send(text, **more):
            return ai.call("mail_send_message", to=["client@example.com"], subject="Your order", text=text, **more)

        asked = send("It has shipped.")
        assert asked["status"] == "pending_human_confirmation"
        admin = Person(browser, instance, sample["members"]["admin"]).sign_in(asked["approval_url"])
        admin.sees("It has shipped.")
        assert smtp.received == []
        admin.press("Send 1 mail")
        wait_until(lambda: Assistant(instance, sample["key"], "legacy").state(asked) == "done")
        assert [mail.recipients for mail in smtp.received] == [["client@example.com"]]
        assert "AI-Disclosure" not in smtp.received[0].message

        admin.page.goto(f"/connections/{ai.call('whoami')['result']['connection_id']}/")
        admin.page.get_by_text("Clicks and daily caps").click()
        admin.page.check("[name='send.mode'][value=alone]")
        admin.page.fill("[name='send.cap']", "2")
        admin.page.check("[name=open_policies]")
        admin.press("Save")
        admin.sees("without anyone's click, up to 2 mails a day")
        admin.accept_warning()
        assert [send(text)["status"] for text in ("One", "Two")] == ["queued", "queued"]
        assert send("Three")["code"] == "cap_exceeded"
        wait_until(lambda: len(smtp.received) == 3)
        assert "AI-Disclosure" in smtp.received[-1].message

        developer = Person(browser, instance, sample["members"]["developer"]).sign_in("/settings/mail/")
        developer.page.fill("[name='send.cap']", "1")
        developer.press("Save")
        developer.page.fill("[name='send.cap']", "500")
        developer.page.eval_on_selector("[name='send.cap']", "field => field.removeAttribute('max')")
        developer.press("Save")
        developer.sees("Only an Admin can loosen")
        rules = {rule["scope"]: rule for rule in ai.call("whoami")["result"]["rules"]}
        assert rules["mail:send"]["policy"]["cap"] == 1

        smtp.faults["RCPT"] = "451 Later"
        queued = send("Four", ask_approval=True)
        developer.page.goto(queued["approval_url"])
        developer.press("Send 1 mail")
        developer.page.goto("/stop/?target=company")
        developer.press("Stop now")
        wait_until(lambda: ai.state(queued) == "held")
        smtp.faults.clear()
        assert send("Five")["code"] == "stopped"

        admin.page.goto("/stop/")
        admin.page.get_by_role("link", name="Resume").click()
        admin.type_code()
        admin.press("Resume")
        assert (ai.state(queued), len(smtp.received)) == ("held", 3)
        admin.press("Release")
        wait_until(lambda: ai.state(queued) == "done")
        assert len(smtp.received) == 4


def test_a_newcomer_follows_the_banner_to_a_mail_in_the_sandbox(make_instance, page):
    instance = make_instance(demo=True).start()
    curl = re.search(r"curl .*", instance.log)[0]
    printed = subprocess.run(curl, shell=True, capture_output=True, check=True).stdout
    assert json.loads(printed)["status"] == "pending_human_confirmation"
    page.goto(re.search(r"http\S+/sample/\S+", instance.log)[0])
    page.get_by_role("button", name="Open the sample company").click()
    page.get_by_role("link", name="Send 1 mail").click()
    page.get_by_role("button", name="Send 1 mail").click()
    page.get_by_text("It was carried out").wait_for()
    page.goto(f"{instance.url}/sandbox/")
    page.get_by_role("link", name="Your order has shipped").wait_for()

    instance.stop()
    assert curl in instance.start().log
