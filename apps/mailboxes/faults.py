"""Why a mail did not leave, or may not have."""

from enum import StrEnum

from django.utils.translation import gettext_lazy as _

from apps.jobs.outcomes import explain


class Fault(StrEnum):
    MAILBOX_REMOVED = "mailbox_removed"
    FORBIDDEN_ADDRESS = "forbidden_address"
    ENCRYPTION_REQUIRED = "encryption_required"
    UNREACHABLE = "smtp_unreachable"
    INTERRUPTED = "smtp_interrupted"
    BAD_CERTIFICATE = "smtp_bad_certificate"
    NO_ENCRYPTION = "smtp_no_encryption"
    NO_SIGN_IN = "smtp_no_sign_in"
    BAD_CREDENTIALS = "smtp_bad_credentials"
    DEFERRED = "smtp_deferred"
    SERVER_REFUSED = "smtp_server_refused"
    SENDER_REFUSED = "smtp_sender_refused"
    RECIPIENT_REFUSED = "smtp_recipient_refused"
    MAIL_REFUSED = "smtp_mail_refused"
    UNCONFIRMED = "smtp_unconfirmed"


SENTENCES = {
    Fault.MAILBOX_REMOVED: _("The mailbox was removed before this mail could leave."),
    Fault.FORBIDDEN_ADDRESS: _(
        "This mail server is on a private network. Only the person who runs Gardefou can allow that network."
    ),
    Fault.ENCRYPTION_REQUIRED: _("This mail server is on the internet, so it needs encryption: STARTTLS or TLS."),
    Fault.UNREACHABLE: _("The mail server could not be reached. Its name or port may be wrong, or it may be down."),
    Fault.INTERRUPTED: _(
        "The mail server stopped answering before the mail was sent. Its port or encryption setting may be wrong."
    ),
    Fault.BAD_CERTIFICATE: _("The mail server could not prove who it is: its certificate is not valid for its name."),
    Fault.NO_ENCRYPTION: _("The mail server does not offer the chosen encryption on this port."),
    Fault.NO_SIGN_IN: _("The mail server does not let us sign in with a password."),
    Fault.BAD_CREDENTIALS: _("The mail server refused the user name or the password."),
    Fault.DEFERRED: _("The mail server asked us to try again later."),
    Fault.SERVER_REFUSED: _("The mail server refused the connection."),
    Fault.SENDER_REFUSED: _("The mail server refused to send from this mailbox's address."),
    Fault.RECIPIENT_REFUSED: _("The mail server refused this recipient."),
    Fault.MAIL_REFUSED: _("The mail server refused this mail."),
    Fault.UNCONFIRMED: _("The mail was handed to the mail server, which never confirmed it. It may have left."),
}

explain(**{fault.value: sentence for fault, sentence in SENTENCES.items()})
