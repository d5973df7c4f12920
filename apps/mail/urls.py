from django.urls import path

from apps.mail import views

app_name = "mail"
urlpatterns = [
    path("mail/messages/", views.message_list, name="messages"),
    path("mail/messages/<slug:message_id>/", views.message_detail, name="message"),
    path("mail/messages/<slug:message_id>/delete/", views.delete, name="delete"),
    path("mail/write/", views.compose, name="compose"),
]
