import os

from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from config.database import drop_dead_connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
application = get_wsgi_application()
request_started.connect(drop_dead_connection)
reverse("healthz")  # loads every view now, so that the first request does not wait for it
