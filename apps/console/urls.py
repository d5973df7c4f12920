from django.urls import URLResolver, include, path

urlpatterns: list[URLResolver] = [
    path("", include("apps.console.views.actions")),
    path("", include("apps.console.views.home")),
    path("", include("apps.console.views.journal")),
    path("", include("apps.console.views.stop")),
    path("", include("apps.console.views.policies")),
    path("", include("apps.console.views.warnings")),
    path("", include("apps.console.views.connections")),
]
