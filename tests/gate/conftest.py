from tests.gate.support import clock
from tests.gate.trial import declare

__all__ = ["clock", "declare"]
