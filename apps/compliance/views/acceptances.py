from dataclasses import asdict
from io import BytesIO
from tempfile import TemporaryFile

from django.conf import settings
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.compliance.exports.acceptances import acceptance_table, force_of, ids_in_force
from apps.compliance.exports.formats import Format, write_table
from apps.compliance.exports.forms import AcceptanceFilterForm
from apps.compliance.exports.telling import record_export
from apps.compliance.facts import changes_of, facts_of
from apps.core.paging import page
from apps.core.refusal import Code, Refusal
from apps.grants import wording
from apps.grants.models import Acceptance
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find


def acceptance_list(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.EXPORT_EVIDENCE)
    form, in_force = AcceptanceFilterForm(request.GET), ids_in_force()
    wanted = form.wanted.acceptances(in_force) if form.is_valid() else Acceptance.objects.none()
    shown = page(wanted, request.GET.get("cursor"))
    context = {
        "form": form,
        "page": shown,
        "rows": [
            (each, force_of(each, in_force), changes)
            for each, changes in zip(shown.items, changes_of(shown.items), strict=True)
        ],
        "formats": Format.choices,
        "not_covered": wording.not_covered(),
    }
    return render(request, "compliance/acceptances/list.html", context)


@require_POST
def export_acceptances(request: MemberRequest) -> HttpResponseBase:
    require(request.member, Right.EXPORT_EVIDENCE)
    form, format = AcceptanceFilterForm(request.POST), request.POST.get("format", "")
    if not form.is_valid() or format not in Format.values:
        raise Refusal(Code.INVALID_ARGUMENTS, _("These filters are not valid. Go back and choose them again."))
    record_export(request.actor, "acceptances", format, **asdict(form.wanted))
    in_force = ids_in_force()
    file = TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115 (the response closes it)
    write_table(acceptance_table(form.wanted.acceptances(in_force).order_by("id").iterator(), in_force), format, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"acceptances-{timezone.localdate()}.{format}")


def acceptance(request: MemberRequest, acceptance_id: str) -> HttpResponse:
    require(request.member, Right.EXPORT_EVIDENCE)
    found = find(Acceptance.objects, acceptance_id)
    context = {
        "acceptance": found,
        "status": force_of(found, ids_in_force()),
        "facts": facts_of(found),
        "changes": changes_of([found])[0],
        "not_covered": wording.not_covered(),
    }
    return render(request, "compliance/acceptances/acceptance.html", context)


@require_POST
def export_certificate(request: MemberRequest, acceptance_id: str) -> HttpResponseBase:
    from apps.compliance.exports.certificate import certificate

    require(request.member, Right.EXPORT_EVIDENCE)
    found = find(Acceptance.objects, acceptance_id)
    pdf = certificate(found)
    record_export(request.actor, "certificate", "pdf", acceptance=found.id)
    return FileResponse(BytesIO(pdf), as_attachment=True, filename=f"certificate-{found.id}.pdf")


urlpatterns = [
    path("acceptances/", acceptance_list, name="acceptances"),
    path("acceptances/export/", export_acceptances, name="acceptances-export"),
    path("acceptances/<slug:acceptance_id>/", acceptance, name="acceptance"),
    path("acceptances/<slug:acceptance_id>/certificate/", export_certificate, name="acceptance-certificate"),
]
