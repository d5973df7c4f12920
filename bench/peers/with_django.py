"""django-mcp-server with token authentication and one durable insert, and no middleware."""

import json
import logging
import os
import secrets
from typing import Any

import environ
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import models

ANSWERS = json.loads(os.environ["PEER_ANSWERS"])
MESSAGES = {answer["result"]["id"]: answer for answer in ANSWERS.values()}

if url := os.environ["DATABASE_URL"]:
    database = environ.Env.db_url_config(url)
    database["OPTIONS"] = {"server_side_binding": True, "prepare_threshold": 2} | database.get("OPTIONS", {})
else:
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": os.environ["PEER_SQLITE"],
        "OPTIONS": {"timeout": 20, "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"},
    }

settings.configure(
    SECRET_KEY=secrets.token_hex(),
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": database | {"CONN_MAX_AGE": None}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "rest_framework.authtoken", "mcp_server"],
    ROOT_URLCONF="mcp_server.urls",
    REST_FRAMEWORK={"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"]},
    DJANGO_MCP_AUTHENTICATION_CLASSES=[f"{__name__}.Bearer"],
    DJANGO_MCP_GLOBAL_SERVER_CONFIG={"stateless": True},
)
application = get_wsgi_application()
logging.disable(logging.INFO)  # The MCP library logs every request.

from django.contrib.auth.models import User  # noqa: E402
from mcp_server.djangomcp import django_request_ctx, global_mcp_server  # noqa: E402
from rest_framework.authentication import TokenAuthentication  # noqa: E402
from rest_framework.authtoken.models import Token  # noqa: E402


class Bearer(TokenAuthentication):
    keyword = "Bearer"


class Call(models.Model):
    caller = models.TextField()
    message_id = models.TextField()

    class Meta:
        app_label = "peer"
        db_table = "calls"
        managed = False


@global_mcp_server.tool()
async def mail_get_message(message_id: str) -> dict[str, Any]:
    await Call.objects.acreate(caller=django_request_ctx.get().user.username, message_id=message_id)
    return MESSAGES[message_id]


call_command("migrate", verbosity=0)
for number, key in enumerate(ANSWERS):
    Token.objects.create(key=key, user=User.objects.create(username=f"company-{number}"))
