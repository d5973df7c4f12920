from django.urls import path

from apps.mailboxes.views import mailboxes, sandbox

app_name = "mailboxes"
urlpatterns = [
    path("mailboxes/", mailboxes.mailbox_list, name="list"),
    path("mailboxes/add/", mailboxes.add, name="add"),
    path("mailboxes/add-sandbox/", mailboxes.add_sandbox, name="add-sandbox"),
    path("mailboxes/<slug:mailbox_id>/", mailboxes.change, name="change"),
    path("mailboxes/<slug:mailbox_id>/default/", mailboxes.make_default, name="make-default"),
    path("mailboxes/<slug:mailbox_id>/remove/", mailboxes.remove, name="remove"),
    path("mailboxes/<slug:mailbox_id>/test/", mailboxes.test, name="test"),
    path("sandbox/", sandbox.mail_list, name="sandbox"),
    path("sandbox/<slug:mail_id>/", sandbox.mail_detail, name="sandbox-mail"),
]
