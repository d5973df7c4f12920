"""Settings in plain sentences, in the active language. Warnings quote these: raise their version when one changes."""

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.grants.rule import Rule
from apps.grants.vocabulary import EVIDENCE, PLAIN_SCRIPT, SCOPES, TIGHTEN, Effect, Mode, Value
from apps.tenancy.roles import Product


def amount(effect: str, count: int) -> str:
    """A number of the effect's business units."""
    if effect == Effect.SPEND:
        phrase = ngettext("%(count)s credit", "%(count)s credits", count)
    elif effect == Effect.SEND:
        phrase = ngettext("%(count)s mail", "%(count)s mails", count)
    elif effect == Effect.PUBLISH:
        phrase = ngettext("%(count)s post", "%(count)s posts", count)
    else:
        phrase = ngettext("%(count)s record", "%(count)s records", count)
    return phrase % {"count": number_format(count, force_grouping=True)}


def scope_label(scope: str) -> str:
    if scope == TIGHTEN:
        return _("Tighten guardrails and stop")
    if scope == EVIDENCE:
        return _("Read evidence")
    product, _colon, effect = scope.partition(":")
    return f"{Product(product).label} › {Effect(effect).label}"


def describe_change(name: str, before: Value, after: Value) -> str:
    """What happens to one setting, without saying whose it is."""
    if name == PLAIN_SCRIPT:
        if after:
            return _("Declared a plain script: what it writes is no longer labelled as written by an AI.")
        return _("No longer a plain script: what it writes is labelled as written by an AI.")
    if name in SCOPES:
        sentence = _("Gains the scope “%(scope)s”.") if after else _("Loses the scope “%(scope)s”.")
        return sentence % {"scope": scope_label(name)}
    effect = name.partition(".")[0]
    values = {"effect": Effect(effect).label}
    if isinstance(after, str):
        sentence = _("%(effect)s: from “%(before)s” to “%(after)s”.")
        return sentence % (values | {"before": Mode(str(before)).label, "after": Mode(after).label})
    if before == after:
        return _("%(effect)s: the daily cap is %(after)s.") % (values | {"after": amount(effect, after)})
    sentence = _("%(effect)s: the daily cap goes from %(before)s to %(after)s.")
    return sentence % (values | {"before": amount(effect, int(before)), "after": amount(effect, after)})


def describe_rules(effect: str, *rules: Rule) -> str:
    """What these levels allow once they are added up."""
    modes = {rule.mode for rule in rules}
    if Mode.OFF in modes:
        return _("always refused")
    if Mode.CLICK in modes:
        return _("waits for a person's click each time")
    return _("without anyone's click, up to %(amount)s a day") % {"amount": amount(effect, min(r.cap for r in rules))}


def not_covered() -> list[str]:
    return [
        _("What your AI reads goes to the provider of that AI, under your contract with them."),
        _("What your AI does with the rights you give it is done in your company's name. You answer for it."),
        _(
            "An AI can be talked into writing the wrong words to someone it may write to, such as repeating what "
            "another correspondent wrote. A mail with a forged sender gets its reply sent to that address."
        ),
    ]
