from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal


def one_line(text: str, limit: int) -> str:
    """A name that can be quoted in a warning: it can neither add a line nor hide or reorder the words around it."""
    line = " ".join(text.split())
    if not line or len(line) > limit or not line.isprintable():
        sentence = _("Type a name of 1 to %(limit)s characters, with no invisible character.")
        raise Refusal(Code.INVALID_ARGUMENTS, sentence, limit=limit)
    return line
