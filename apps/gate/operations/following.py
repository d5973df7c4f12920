from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.core.paging import page
from apps.core.refusal import not_found
from apps.gate.arguments import Arguments, Id, ListArguments, Listing, Result
from apps.gate.decision import Need
from apps.gate.models import Action, State
from apps.gate.operation import Call, Read, register
from apps.gate.telling import gist
from apps.grants.vocabulary import product_scopes
from apps.tenancy.compiled import Compiled
from apps.tenancy.roles import Product

UNFINISHED = (State.PENDING, State.QUEUED, State.HELD, State.UNKNOWN)


class ActionArguments(Arguments):
    action_id: Id
    """The `action_id` that the call returned."""


class Progress(Result):
    action_id: str
    operation: str
    state: State
    reason: str
    """Why it was rejected, is held or met a problem."""
    work: dict[str, int]
    """How many of its mails or posts are in each state."""
    result: dict[str, Any]
    approval_url: str | None
    """Only while it is pending."""
    expires_at: datetime | None


@Compiled
def _own(connection_id: str, product: str, action_id: str) -> QuerySet[Action]:
    actions = Action.objects.filter(connection_id=connection_id, product=product, pk=action_id)
    return actions.defer("arguments", "payload", "inputs")


class GetPendingAction(Read[ActionArguments]):
    title = _("Follow an action")
    arguments = ActionArguments
    result = Progress
    counts_daily = False

    def __init_subclass__(cls, product: Product) -> None:
        cls.name = f"{product}_get_pending_action"
        cls.product = product
        cls.route = f"GET {product}/actions/{{action_id}}"
        cls.__doc__ = f"""Get the state of one of your {product.label} actions. Use it after a call answered
            `pending_human_confirmation` or `queued`. `pending`, `queued`, `held` and `unknown` may still change; the
            other states are final. A person may take hours, so do not poll in a loop. Free and immediate."""

    @cached_property
    def need(self) -> Need:
        return Need(self.product, tuple(product_scopes(self.product)), despite_stop=True)

    def read(self, call: Call, arguments: ActionArguments) -> Progress:
        action = next(iter(_own(call.connection.connection_id, self.product, arguments.action_id)), None)
        if action is None:
            raise not_found()
        state = action.current_state
        return Progress(
            action_id=action.id,
            operation=action.operation,
            state=state,
            reason=action.explanation,
            work=action.work,
            result=action.result,
            approval_url=action.approval_url if state == State.PENDING else None,
            expires_at=action.expires_at if state in (State.PENDING, State.EXPIRED) else None,
        )


@register
class LeadGetPendingAction(GetPendingAction, product=Product.LEAD): ...


@register
class MediaGetPendingAction(GetPendingAction, product=Product.MEDIA): ...


@register
class MailGetPendingAction(GetPendingAction, product=Product.MAIL): ...


class ListActionsArguments(ListArguments):
    unfinished: bool = False
    """Only those that are pending, queued, held or unknown."""


class Outline(Result):
    action_id: str
    operation: str
    about: str
    """The start of its first arguments."""
    state: State
    reason: str
    approval_url: str | None
    created_at: datetime


@register
class ListActions(Read[ListActionsArguments]):
    """List your own actions with their states, newest first. Use it to follow several in one call, or to find what you
    asked for earlier before asking again. Free and immediate."""

    name = "list_actions"
    title = _("List its own actions")
    route = "GET actions"
    arguments = ListActionsArguments
    result = Listing[Outline]
    need = Need(scopes=tuple(scope for product in Product for scope in product_scopes(product)), despite_stop=True)
    counts_daily = False

    def read(self, call: Call, arguments: ListActionsArguments) -> Listing[Outline]:
        standing = call.connection
        products = [each for each in standing.products if any(map(standing.holds, product_scopes(each)))]
        own = Action.objects.filter(connection_id=standing.connection_id, product__in=products)
        if arguments.unfinished:
            own = own.filter(state__in=UNFINISHED).exclude(state=State.PENDING, expires_at__lte=call.now)
        shown = own.defer("payload", "inputs", "result")
        actions, next_cursor = page(shown, arguments.cursor, arguments.limit)
        items = [
            Outline(
                action_id=action.id,
                operation=action.operation,
                about=gist(action),
                state=action.current_state,
                approval_url=action.approval_url if action.current_state == State.PENDING else None,
                reason=action.explanation,
                created_at=action.created_at,
            )
            for action in actions
        ]
        return Listing[Outline](items=items, next_cursor=next_cursor)
