"""Where a request came from."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_ip(request: HttpRequest) -> str:
    """Counts trusted proxies from the right: whatever stands further left was written by the client."""
    peer: str = request.META.get("REMOTE_ADDR", "")
    if not settings.TRUSTED_PROXIES:
        return peer
    hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    try:
        return str(ip_address(hops[-settings.TRUSTED_PROXIES].strip()))
    except (IndexError, ValueError):
        return peer


def client_browser(request: HttpRequest) -> str:
    return request.META.get("HTTP_USER_AGENT", "")[:500]
