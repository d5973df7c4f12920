"""An Admin accepts a warning, the AI acts alone, and Compliance proves it. Every part is real."""

import hashlib
import json
import zipfile

from tests.instance import wait_until
from tests.journeys.people import Assistant, Person, add_sample


def download(person, label, path):
    with person.page.expect_download() as started:
        person.page.get_by_role("button", name=label).click()
    started.value.save_as(path)
    return path


def test_compliance_proves_who_let_the_ai_send_and_what_they_had_read(instance, browser, tmp_path):
    sample = add_sample(instance)
    ai = Assistant(instance, sample["key"])
    own_page = f"/connections/{ai.call('whoami')['result']['connection_id']}/"
    admin = Person(browser, instance, sample["members"]["admin"]).sign_in(own_page)
    admin.page.get_by_text("Clicks and daily caps").click()
    admin.page.check("[name='send.mode'][value=alone]")
    admin.page.check("[name=open_policies]")
    admin.press("Save")
    read = " ".join(admin.page.inner_text("main").split())
    admin.accept_warning()
    sent = ai.call("mail_send_message", to=["client@example.com"], subject="Your order", text="It has shipped.")
    wait_until(lambda: ai.state(sent) == "done")

    officer = Person(browser, instance, sample["members"]["compliance"]).sign_in("/acceptances/")
    exported = json.loads(download(officer, "JSON", tmp_path / "acceptances.json").read_bytes())
    [accepted] = [each for each in exported if not each["is_sample"]]
    assert hashlib.sha256(accepted["text"].encode()).hexdigest() == accepted["text_sha256"]
    said = [" ".join(line.removeprefix("- ").split()) for line in accepted["text"].splitlines()]
    assert [line for line in said if line not in read] == []
    assert accepted["account"] == sample["members"]["admin"]["email"]

    officer.page.get_by_role("link", name="Evidence", exact=True).click()
    key = officer.page.locator("figure", has_text="Public key").locator("code").inner_text()
    officer.press("Prepare the file")
    bundle = download(officer, "Download", tmp_path / "bundle.zip")
    instance.command("evidence", "verify", bundle, f"--public-key={key}")
    with zipfile.ZipFile(bundle) as files:
        assert accepted["text_sha256"] in files.read("acceptances.jsonl").decode()
        lines = files.read("journal.jsonl").decode().splitlines()
    assert any(sent["action_id"] in line and accepted["id"] in line for line in lines)
