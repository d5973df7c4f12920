from apps.mail.operations import messages, send

__all__ = ["messages", "send"]
