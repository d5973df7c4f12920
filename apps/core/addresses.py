"""Mail addresses, in the one spelling that is stored, compared and sent."""

from django.utils.translation import gettext as _

MAX_ADDRESS_LENGTH = 254
# A mail reader decodes what follows "=?", and some relays forward to the host named beside "%" or "!".
_READ_AS_SOMETHING_ELSE = ("=?", "%", "!")


def clean_address(text: str) -> str:
    """One bare ASCII address, its domain in lower case. Raises ValueError with a reason that a person can read."""
    # Its Unicode tables are slow to load, and most calls hold no address.
    from email_validator import EmailNotValidError, validate_email

    text = text.strip(" ")
    if len(text) > MAX_ADDRESS_LENGTH:
        raise ValueError(_("This address is too long."))
    if not text.isprintable():
        raise ValueError(_("An address cannot hold a line break or an invisible character."))
    if "<" in text or ">" in text:
        raise ValueError(_("Give the address alone, without a name or angle brackets."))
    if text.count("@") > 1:
        raise ValueError(_("Give one address only."))
    local_part, at, domain = text.partition("@")
    if at and (not local_part.isascii() or any(mark in local_part for mark in _READ_AS_SOMETHING_ELSE)):
        raise ValueError(_("The part before the @ holds an accent or a sign that mail servers could misread."))
    malformed = ValueError(_("This is not a mail address. It should look like name@example.com."))
    try:
        valid = validate_email(
            text, allow_smtputf8=False, strict=True, check_deliverability=False, test_environment=True
        )
    except EmailNotValidError as error:
        raise malformed from error
    if "." not in domain:
        raise malformed
    return f"{local_part}@{valid.ascii_domain}"
