from apps.gate.operations import following, guardrails, whoami

__all__ = ["following", "guardrails", "whoami"]
