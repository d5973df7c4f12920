"""Gardefou's own WSGI application, plus the two things that the conformance suite needs and that must never ship.

The suite cannot send a credential, and it calls tools of fixed names. Those go through the gate like any other.
"""

import os

from config.wsgi import application as gardefou

# isort: split
from apps.core.refusal import not_found
from apps.gate.arguments import Arguments, Result
from apps.gate.decision import Need
from apps.gate.operation import Read, register


class Fixture(Read):
    title = "Fixture"
    arguments = Arguments
    result = Result
    need = Need()

    def read(self, call, arguments):
        return Result()


@register
class SimpleText(Fixture):
    """Succeeds."""

    name = "test_simple_text"


@register
class Logging(Fixture):
    """Succeeds, while the suite watches for log messages that it did not ask for."""

    name = "test_logging_tool"


@register
class ErrorHandling(Fixture):
    """Is refused."""

    name = "test_error_handling"

    def read(self, call, arguments):
        raise not_found()


def application(environ, start_response):
    return gardefou(environ | {"HTTP_AUTHORIZATION": f"Bearer {os.environ['CONFORMANCE_KEY']}"}, start_response)
