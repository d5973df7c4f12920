"""allauth's pages are listed one by one: it has others, such as sign-up, that must not exist here."""

from allauth.account import views as allauth
from django.contrib.auth.decorators import login_not_required
from django.urls import path, re_path

from apps.accounts.middleware import company_not_required
from apps.accounts.views import entrance, profile, team

urlpatterns = [
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/login/code/", entrance.sign_in_code, name="sign-in-code"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", login_not_required(allauth.account_inactive), name="account_inactive"),
    path("accounts/password/change/", company_not_required(allauth.password_change), name="account_change_password"),
    path("accounts/password/reset/", allauth.password_reset, name="account_reset_password"),
    path(
        "accounts/password/reset/done/",
        login_not_required(allauth.password_reset_done),
        name="account_reset_password_done",
    ),
    path(
        "accounts/password/reset/key/done/",
        allauth.password_reset_from_key_done,
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^accounts/password/reset/key/(?P<uidb36>[0-9A-Za-z]{1,12})-(?P<key>[-\w]+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("accounts/set-up/<slug:token>/", entrance.set_up, name="set-up"),
    path("accounts/sample/<slug:token>/", entrance.sign_in_as_sample, name="sample-sign-in"),
    path("accounts/invitation/<slug:token>/", entrance.invitation, name="invitation"),
    path("accounts/profile/", profile.profile, name="profile"),
    path("accounts/second-factor/", profile.second_factor, name="second-factor"),
    path("accounts/recovery-codes/", profile.recovery_codes, name="recovery-codes"),
    path("accounts/language/", profile.set_language, name="set_language"),
    path("accounts/company/", profile.switch_company, name="switch-company"),
    path("team/", team.team, name="team"),
    path("team/invite/", team.invite, name="invite"),
    path("team/invitations/<slug:invitation_id>/withdraw/", team.withdraw_invitation, name="withdraw-invitation"),
    path("team/members/<slug:member_id>/", team.member, name="member"),
    path("team/members/<slug:member_id>/remove/", team.remove_member, name="remove-member"),
]
