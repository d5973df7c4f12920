from apps.compliance.operations import evidence

__all__ = ["evidence"]
