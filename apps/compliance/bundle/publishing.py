from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from apps.journal.checkpoints import signer


@login_not_required
@require_safe
def public_key(request: HttpRequest) -> HttpResponse:
    return HttpResponse(f"{signer().public_key}\n", content_type="text/plain")
