from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class Event(models.TextChoices):
    CALL = "call", _("Call")
    CLICK = "click", _("Decision")
    OUTCOME = "outcome", _("Outcome")
    STOPPED = "stopped", pgettext_lazy("event", "Stopped")
    RESUMED = "resumed", _("Resumed")
    TIGHTENED = "tightened", _("Settings tightened")
    WARNING_ACCEPTED = "warning_accepted", _("Warning accepted")
    GRANT_REQUESTED = "grant_requested", _("Request sent to the Admins")
    GRANT_DECLINED = "grant_declined", _("Request declined")
    CONNECTION_CREATED = "connection_created", _("Connection created")
    KEY_ISSUED = "key_issued", _("Key issued")
    KEY_ROTATED = "key_rotated", _("Key replaced")
    CONNECTION_REVOKED = "connection_revoked", _("Connection revoked")
    COMPANY_CREATED = "company_created", _("Company created")
    MEMBER_INVITED = "member_invited", _("Member invited")
    INVITATION_WITHDRAWN = "invitation_withdrawn", _("Invitation withdrawn")
    MEMBER_JOINED = "member_joined", _("Member joined")
    MEMBER_CHANGED = "member_changed", _("Role or products changed")
    MEMBER_REMOVED = "member_removed", _("Member removed")
    SECOND_FACTOR_ENROLLED = "second_factor_enrolled", _("Second factor set up")
    SECOND_FACTOR_RESET = "second_factor_reset", _("Second factor reset")
    RECOVERY_CODES_RENEWED = "recovery_codes_renewed", _("Recovery codes renewed")
    MAILBOX_ADDED = "mailbox_added", _("Mailbox added")
    MAILBOX_CHANGED = "mailbox_changed", _("Mailbox changed")
    MAILBOX_REMOVED = "mailbox_removed", _("Mailbox removed")
    MAILBOX_TESTED = "mailbox_tested", _("Mailbox tested")
