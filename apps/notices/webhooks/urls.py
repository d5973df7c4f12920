from django.urls import path

from apps.notices.webhooks import views

app_name = "webhooks"
urlpatterns = [
    path("webhooks/", views.webhook_list, name="list"),
    path("webhooks/add/", views.add, name="add"),
    path("webhooks/<slug:webhook_id>/", views.log, name="log"),
    path("webhooks/<slug:webhook_id>/test/", views.test, name="test"),
    path("webhooks/<slug:webhook_id>/rotate/", views.rotate, name="rotate"),
    path("webhooks/<slug:webhook_id>/remove/", views.remove, name="remove"),
]
