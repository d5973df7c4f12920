"""What the generated tests cannot derive, one line each. `$name` stands for one of a furnished company's values.

A name that ends in `_id` needs no line here: `furnishing.py` gives it a row. The tests swap each such value for
another company's.
"""

from dataclasses import dataclass, field

# Arguments of operations, by `name` or `operation.name`. An optional argument is given only if it is here or is an id.
ARGUMENTS = {
    "to": ["client@example.com"],
    "from_address": "$address",
    "cursor": "$last_id",
    "evidence_list_journal.cursor": "$seq",
    "guardrails_tighten.cap": 1,
    "lead_get_pending_action.action_id": "$lead_action_id",
    "media_get_pending_action.action_id": "$media_action_id",
}

# Parameters in the paths of pages.
PARAMETERS = {"product": "mail", "seq": "$seq", "mail_id": "$sandbox_mail_id", "uidb36": "$uidb36", "key": "$reset_key"}

# For each name that a page reads in its query, the values that could name another company's row.
FILTERS = {
    "company": ["$company_id"],
    "connection": ["$connection_id"],
    "cursor": ["$last_id", "$seq"],
    "member_id": ["$member_id"],
    "target": ["$stopped_id"],
    **{name: [] for name in ("first_day", "last_day", "product", "status")},
    **{name: [] for name in ("format", "kind", "lang", "next", "script", "version", "wanted")},
    **{name: [] for name in ("client_id", "code_challenge", "code_challenge_method", "redirect_uri", "resource")},
    **{name: [] for name in ("at", "q")},
    **{name: [] for name in ("response_type", "state")},
}


@dataclass(frozen=True)
class Use:
    """One way to use a page. `fields` are typed over what its form already holds."""

    fields: dict = field(default_factory=dict)
    path: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    # A role, or None for a visitor who is not signed in.
    who: str | None = "admin"


NEW_PASSWORD = "four quite unrelated words"
NEWCOMER = {"name": "Newcomer", "email": "newcomer@example.com", "password": NEW_PASSWORD}
MAILBOX = {"address": "new@example.com", "host": "office.test"}
CONSENT = {"ticked": "on", "typed_name": "Admin", "code": "$code"}
CLIENT = {"client_id": "$oauth_client"}
ASKING = CLIENT | {"response_type": "code", "code_challenge": "a" * 43, "code_challenge_method": "S256"}

# By the name of the route, then any words that tell two uses apart. A route that is not here is used as it comes.
USES = {
    "acceptances-export": Use({"format": "csv"}),
    "account_change_password": Use({"oldpassword": "$password", "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}),
    "account_login": Use({"login": "$user_email", "password": "$password"}, who=None),
    "account_reset_password": Use({"email": "$user_email"}, who=None),
    "action approve": Use({"decision": "approve"}),
    "action cancel": Use({"decision": "cancel"}, {"action_id": "$queued_action_id"}),
    "action did_not_happen": Use({"decision": "did_not_happen", "job": "$job_id"}, {"action_id": "$unknown_action_id"}),
    "action happened": Use({"decision": "happened", "job": "$job_id"}, {"action_id": "$unknown_action_id"}),
    "action reject": Use({"decision": "reject", "reason": "No."}),
    "action release": Use({"decision": "release"}, {"action_id": "$held_action_id"}),
    "connection ask": Use({"send.cap": "900"}, who="developer"),
    "connection tighten": Use({"send.mode": "click"}),
    "connection-create": Use({"name": "Another"}),
    "connection-rotate": Use(who="developer"),
    "erase-person": Use({"address": "client@example.com", "code": "$code"}),
    "invitation": Use(NEWCOMER, {"token": "$invitation_token"}, who=None),
    "invite": Use({"email": "invited@example.com", "role": "admin"}),
    "mail:compose": Use({"from_address": "$address", "to": "client@example.com", "subject": "Hello", "text": "Hello"}),
    "mailboxes:add": Use(MAILBOX),
    "mailboxes:change": Use(MAILBOX),
    "mailboxes:test": Use(path={"mailbox_id": "$sandbox_id"}),
    "member": Use({"role": "compliance"}),
    "oauth-authorize": Use({"decision": "allow"}, query=ASKING, who="developer"),
    "oauth-authorize reconnect": Use({"decision": "allow", "reconnect": "$attached_id"}, query=ASKING),
    "oauth-revoke": Use(CLIENT | {"token": "$refresh_token"}, who=None),
    "oauth-token": Use(
        CLIENT | {"grant_type": "authorization_code", "code": "$oauth_code", "code_verifier": "$verifier"}, who=None
    ),
    "oauth-warning": Use(
        {"decision": "skip"}, {"connection_id": "$attached_id"}, ASKING | {"wanted": '{"mail": {"send.cap": 900}}'}
    ),
    "policy": Use({"send.mode": "off"}),
    "privacy": Use({"months": "24"}),
    "profile": Use({"name": "Renamed"}),
    "recovery-codes": Use({"code": "$code"}),
    "resume": Use({"code": "$code"}, query={"target": "$stopped_id"}),
    "sample-sign-in": Use(path={"token": "$sample_token"}, who=None),
    "second-factor": Use({"signed_secret": "$new_secret", "code": "$new_code", "present_code": "$code"}),
    "set-up": Use(NEWCOMER | {"company_name": "New"}, {"token": "$set_up_token"}, who=None),
    "set_language": Use({"language": "fr"}),
    "stop company": Use({"target": "company"}),
    "stop connection": Use({"target": "$connection_id"}),
    "switch-company": Use({"company": "$company_id"}),
    "warning": Use(CONSENT, query={"wanted": '{"$connection_id": {"send.cap": 900}, "mail": {"send.cap": 900}}'}),
    "webhooks:add": Use({"url": "https://office.test/new"}),
}

# The only routes that a visitor may reach without signing in.
PUBLIC = {
    "account_inactive",
    "account_login",
    "account_logout",
    "account_reset_password",
    "account_reset_password_done",
    "account_reset_password_from_key",
    "account_reset_password_from_key_done",
    "api-docs",
    "api-schema",
    "healthz",
    "invitation",
    "oauth-register",
    "oauth-resource",
    "oauth-resource-at-root",
    "oauth-revoke",
    "oauth-server",
    "oauth-token",
    "public-key",
    "sample-sign-in",
    "set-up",
    "set_language",
    "sign-in-code",
}
# Forms that change no row but the session's. A registration takes JSON, and no form.
CHANGE_NOTHING = {"account_login", "account_logout", "oauth-register", "switch-company"}
# Forms that change a person's own account and nothing of a company's, so that no journal tells of them.
PERSONAL = {"account_change_password", "account_reset_password", "profile", "sample-sign-in", "set_language"}
