from django.utils.translation import gettext_lazy as _

from apps.accounts.system_mail import SystemMail

INVITATION = SystemMail(
    _("Join %(company)s on Gardefou"),
    [
        _("You are invited to join %(company)s on Gardefou, with the role %(role)s."),
        _("Gardefou is where a company decides what its AI may do alone, and approves the rest."),
        _("The link works once, for %(days)s days. If you were not expecting it, ignore this mail."),
    ],
    _("Accept the invitation"),
)

PASSWORD_RESET = SystemMail(
    _("Choose a new Gardefou password"),
    [
        _("Someone asked for a new password for your Gardefou account."),
        _("The link works once, for one hour. If it was not you, ignore this mail: your password stays the same."),
    ],
    _("Choose a new password"),
)

NO_ACCOUNT = SystemMail(
    _("This address has no Gardefou account"),
    [
        _("Someone asked for a new Gardefou password for this address, but it has no account."),
        _("If it was you, try another address or ask your company's Admin for an invitation. If not, do nothing."),
    ],
    _("Try another address"),
)

SECOND_FACTOR_RESET = SystemMail(
    _("Your Gardefou second factor was reset"),
    [
        _("The operator of this Gardefou removed your second factor and your recovery codes, and signed you out."),
        _("Sign in with your password, then set up a new second factor."),
        _("If you did not ask for this, change your password and tell the operator at once."),
    ],
    _("Set up a second factor"),
)
