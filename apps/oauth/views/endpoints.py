"""What a client calls by itself. No cookie is read here, so pages of any site may call too."""

from collections.abc import Callable
from functools import wraps
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from oauthlib.oauth2 import InvalidRequestError, OAuth2Error
from oauthlib.oauth2.rfc6749.errors import UnsupportedGrantTypeError

from apps.core.client import client_ip
from apps.core.refusal import Refusal
from apps.oauth import registration
from apps.oauth.audience import audience, check_resources
from apps.oauth.metadata import GRANT_TYPES, MAX_BYTES, SECRET_METHODS, read_metadata
from apps.oauth.protocol import revocation_endpoint, token_endpoint

View = Callable[[HttpRequest], HttpResponse]
CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, *",
    "Access-Control-Expose-Headers": "Retry-After",
    "Access-Control-Max-Age": "7200",
}


def _for_clients(method: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest) -> HttpResponse:
            if request.method == "OPTIONS":
                response = HttpResponse(status=204, headers={"Access-Control-Allow-Methods": method})
            else:
                response = _or_error(view, request) if request.method == method else HttpResponseNotAllowed([method])
            if response.status_code == 401:
                response["WWW-Authenticate"] = 'Basic realm="Gardefou"'
            for name, value in CORS.items():
                response[name] = value
            return response

        return login_not_required(csrf_exempt(sensitive_post_parameters()(answer)))

    return decorate


def _or_error(view: View, request: HttpRequest) -> HttpResponse:
    try:
        return view(request)
    except OAuth2Error as error:
        return HttpResponse(error.json, "application/json", error.status_code)
    except Refusal as refusal:
        body = {"error": "temporarily_unavailable", "error_description": refusal.message}
        headers = {"Retry-After": refusal.details["retry_after"]}
        return JsonResponse(body, status=refusal.code.http_status, headers=headers)


@_for_clients("GET")
def resource_metadata(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        {
            "resource": audience(),
            "resource_name": "Gardefou",
            "authorization_servers": [settings.PUBLIC_URL],
            "bearer_methods_supported": ["header"],
        }
    )


@_for_clients("GET")
def server_metadata(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        {
            "issuer": settings.PUBLIC_URL,
            "authorization_endpoint": settings.PUBLIC_URL + reverse("oauth-authorize"),
            "token_endpoint": settings.PUBLIC_URL + reverse("oauth-token"),
            "registration_endpoint": settings.PUBLIC_URL + reverse("oauth-register"),
            "revocation_endpoint": settings.PUBLIC_URL + reverse("oauth-revoke"),
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", *SECRET_METHODS],
            "revocation_endpoint_auth_methods_supported": ["none", *SECRET_METHODS],
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )


@_for_clients("POST")
def register(request: HttpRequest) -> HttpResponse:
    # Django reads nothing of a body that comes in chunks.
    stream = request.META["wsgi.input"] if "HTTP_TRANSFER_ENCODING" in request.META else request
    metadata = read_metadata(stream.read(MAX_BYTES + 1))
    return JsonResponse(registration.register(metadata, client_ip(request)), status=201)


@_for_clients("POST")
def token(request: HttpRequest) -> HttpResponse:
    check_resources(request.POST.getlist("resource"))
    if not set(request.POST.getlist("grant_type")) <= set(GRANT_TYPES):
        raise UnsupportedGrantTypeError
    names = ("grant_type", "code", "code_verifier", "redirect_uri", "refresh_token")
    return _through(token_endpoint.create_token_response, request, names)


@_for_clients("POST")
def revoke(request: HttpRequest) -> HttpResponse:
    return _through(revocation_endpoint.create_revocation_response, request, ("token",))


def _through(
    endpoint: Callable[..., tuple[object, str, int]], request: HttpRequest, names: tuple[str, ...]
) -> HttpResponse:
    """Passes on only the named parameters: oauthlib makes an attribute of each one that it gets."""
    sent = [(name, value) for name in ("client_id", "client_secret", *names) for value in request.POST.getlist(name)]
    authorization = request.headers.get("Authorization", "")
    if not request.POST or not authorization.isascii():
        raise InvalidRequestError("Send the parameters in the body, as application/x-www-form-urlencoded.")
    headers = {"HTTP_AUTHORIZATION": authorization, "REMOTE_ADDR": client_ip(request)}
    _headers, body, status = endpoint(request.path, "POST", urlencode(sent), headers)
    return HttpResponse(body or "{}", "application/json", status)
