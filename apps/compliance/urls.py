from django.urls import URLResolver, include, path

urlpatterns: list[URLResolver] = [
    path("", include("apps.compliance.views.acceptances")),
]
