from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from apps.gate.access import visible_actions
from apps.tenancy.actor import MemberRequest
from apps.tenancy.scoping import find


def action(request: MemberRequest, action_id: str) -> HttpResponse:
    return render(request, "console/actions/action.html", {"action": find(visible_actions(request.member), action_id)})


urlpatterns = [path("actions/<str:action_id>/", action, name="action")]
