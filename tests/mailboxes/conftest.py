from tests.smtp import smtp, smtp_servers

__all__ = ["smtp", "smtp_servers"]
