from tests.gate.support import clock

__all__ = ["clock"]
