from django import template

from apps.console.badges import action_badge, state_badge
from apps.gate.models import Action
from apps.gate.telling import as_texts, gist, in_declared_order

register = template.Library()
register.filter(action_badge)
register.filter(state_badge)
register.filter(as_texts)
register.filter(gist)
register.filter(in_declared_order)


@register.filter
def button(action: Action) -> str:
    return action.declared.button(action.units)
