"""What REST and MCP share: the credential, the body, and the call to the gate."""

import logging
from threading import Lock
from typing import Any, NoReturn

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from apps.core.client import client_ip
from apps.core.refusal import Code, Refusal
from apps.core.turns import out_of_turn
from apps.gate.answer import Answer
from apps.gate.arguments import Arguments, Result
from apps.gate.decision import Need
from apps.gate.operation import Call, Change, Operation, Read
from apps.gate.performing import perform
from apps.grants import standing as standings
from apps.grants.standing import Standing
from apps.oauth import credentials
from apps.tenancy.actor import Actor, Door

MEGABYTES_DRAINED = 32
BYTES_READ_OF_A_STRANGER = 64 * 1024

logger = logging.getLogger(__name__)
_hearing = Lock()


class _Unnamed(Read[Arguments]):
    """Stands for a call that named no operation of ours, so that it is counted and journaled like any other."""

    name = ""
    arguments = Arguments
    result = Result
    need = Need()

    def read(self, call: Call, arguments: Arguments) -> NoReturn:
        raise Refusal(Code.NOT_FOUND, _("There is no such operation. List them, and call one by its exact name."))


UNNAMED = _Unnamed()


def authenticate(request: HttpRequest, *, takes_tokens: bool = False) -> Standing:
    """Also activates the language of the answer. The gate, not this, refuses a connection that has ended."""
    scheme, _space, credential = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    credential = credential.strip() if scheme.lower() == "bearer" else ""
    standing = standings.of_key(credential) or (credentials.standing_of(credential) if takes_tokens else None)
    translation.activate((standing and standing.language) or _asked_language(request))
    if standing is not None:
        return standing
    _hear_out(request)
    if takes_tokens:
        sentence = _("Sign in with OAuth, refresh your token, or send a key as “Authorization: Bearer gf_…”.")
        raise Refusal(Code.UNAUTHENTICATED, sentence)
    raise Refusal(Code.UNAUTHENTICATED, _("Send a valid key in the header “Authorization: Bearer gf_…”."))


@out_of_turn()
def _hear_out(request: HttpRequest) -> None:
    """Left unread, a body makes the server drop the connection that the client is about to use for its refresh."""
    # One stranger at a time, so that slow ones cannot hold every thread.
    if _hearing.acquire(timeout=0.05):
        try:
            request.read(BYTES_READ_OF_A_STRANGER)
        finally:
            _hearing.release()


def _asked_language(request: HttpRequest) -> str:
    if "HTTP_ACCEPT_LANGUAGE" not in request.META:
        return settings.LANGUAGE_CODE
    return translation.get_language_from_request(request)


def too_large(limit: int) -> Refusal:
    return Refusal(Code.TOO_LARGE, _("The request is larger than %(limit)s bytes. Send less at once."), limit=limit)


@out_of_turn()
def read_body(request: HttpRequest, limit: int) -> bytes:
    # Django reads nothing of a body that comes in chunks.
    stream = request.META["wsgi.input"] if "HTTP_TRANSFER_ENCODING" in request.META else request
    body = stream.read(limit + 1)
    if len(body) > limit:
        # Many clients listen only once they have sent everything: cut short, they see a broken pipe and no refusal.
        for _chunk in range(MEGABYTES_DRAINED):
            if not stream.read(1024 * 1024):
                break
        raise too_large(limit)
    return body


def parse_json(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        sentence = _("The body is not valid JSON: %(problem)s, at character %(position)s.")
        raise Refusal(Code.INVALID_ARGUMENTS, sentence, problem=error.msg, position=error.pos) from None


def merge(arguments: dict[str, Any], name: str, value: Any) -> None:
    if arguments.get(name) not in (None, value):
        raise Refusal(Code.INVALID_ARGUMENTS, _("%(name)s is given twice, with different values."), name=name[:80])
    arguments[name] = value


def call(request: HttpRequest, door: Door, standing: Standing, operation: Operation[Any], received: object) -> Answer:
    key = request.META.get("HTTP_IDEMPOTENCY_KEY")
    if key is not None and isinstance(operation, Change) and isinstance(received, dict):
        try:
            merge(received, "idempotency_key", key)
        except Refusal as refusal:
            received = refusal
    actor = Actor(standing.company_id, standing.member_id, standing.connection_id, door, client_ip(request))
    return perform(actor, operation, received, standing)


def unavailable() -> Refusal:
    """For an error that is being handled. The transaction it broke has changed nothing."""
    logger.exception("A call broke")
    sentence = _("Gardefou could not handle this call. Retry in a moment, with the same idempotency key.")
    return Refusal(Code.UNAVAILABLE, sentence, retry_after=5)


def respond(body: object, status: int = 200, refusal: Refusal | None = None) -> HttpResponse:
    response = HttpResponse(orjson.dumps(body), "application/json", status)
    response["Cache-Control"] = "no-store"
    response["X-Content-Type-Options"] = "nosniff"
    if refusal and "retry_after" in refusal.details:
        response["Retry-After"] = refusal.details["retry_after"]
    if status == 401:
        response["WWW-Authenticate"] = 'Bearer realm="Gardefou"'
    return response
