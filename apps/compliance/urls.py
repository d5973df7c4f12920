from django.urls import URLResolver, include, path

urlpatterns: list[URLResolver] = [
    path("", include("apps.compliance.views.acceptances")),
    path("", include("apps.compliance.views.exports")),
    path("", include("apps.compliance.views.history")),
    path("", include("apps.compliance.views.privacy")),
]
