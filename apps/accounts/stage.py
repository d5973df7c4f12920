from allauth.account.stages import LoginStage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.accounts.second_factor import is_enrolled


class SecondFactorStage(LoginStage):
    """After the password, and before there is a signed-in session."""

    key = "second_factor"
    urlname = "sign-in-code"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        return redirect(self.urlname) if is_enrolled(self.login.user) else None, True

    def is_resumable(self, request: HttpRequest) -> bool:
        """Going back to the sign-in page starts again, perhaps as someone else."""
        return False
