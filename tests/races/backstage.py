"""A process inside an instance's Django that stays up, since each `Instance.python` pays for a start of its own.

It loads before Django is set up, so it imports no model.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import django
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from tests.instance import PATIENCE


class Backstage(ProcessPoolExecutor):
    def __init__(self, instance):
        super().__init__(1, multiprocessing.get_context("spawn"), _enter, (instance.env,))

    def __call__(self, function, /, *args, **kwargs):
        return self.submit(function, *args, **kwargs).result(PATIENCE)


def _enter(env):
    os.environ.clear()
    os.environ.update(env, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()
    PBKDF2PasswordHasher.iterations = 1
