from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.compliance.exports.background import download, kept_exports, start_export
from apps.compliance.exports.forms import ExportForm
from apps.core.forms import showing_refusals
from apps.grants.models import Connection
from apps.journal.checkpoints import latest_checkpoint, signer
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find

REFRESH_SECONDS = 2


def evidence(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.EXPORT_EVIDENCE)
    form = ExportForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with showing_refusals(form):
            return redirect("export", start_export(request.actor, form.cleaned_data["format"], form.wanted).id)
    context = {
        "form": form,
        "exports": kept_exports().order_by("-id"),
        "public_key": signer().public_key,
        "checkpoint": latest_checkpoint(),
    }
    return render(request, "compliance/exports/evidence.html", context)


def export(request: MemberRequest, export_id: str) -> HttpResponse:
    """A page of its own, so that refreshing never empties a form."""
    require(request.member, Right.EXPORT_EVIDENCE)
    found = find(kept_exports(), export_id)
    context = {
        "export": found,
        "product": dict(Product.choices).get(found.product),
        "connection": Connection.objects.filter(pk=found.connection_id).first(),
    }
    response = render(request, "compliance/exports/export.html", context)
    if found.is_under_way:
        response["Refresh"] = REFRESH_SECONDS
    return response


@require_POST
def download_export(request: MemberRequest, export_id: str) -> HttpResponseBase:
    found, file = download(request.actor, export_id)
    name = f"{found.what}-{timezone.localdate(found.created_at)}.{found.format}"
    response = FileResponse(file, as_attachment=True, filename=name)
    response.block_size = 256 * 1024
    return response


urlpatterns = [
    path("evidence/", evidence, name="evidence"),
    path("evidence/exports/<slug:export_id>/", export, name="export"),
    path("evidence/exports/<slug:export_id>/download/", download_export, name="export-download"),
]
