"""The other generated tests prove nothing with an example that does nothing."""

import pytest
from django.apps import apps

from apps.gate.operation import OPERATIONS
from apps.tenancy.scoping import within
from tests.generated.calls import call
from tests.generated.examples import CHANGE_NOTHING, PERSONAL, PUBLIC
from tests.generated.pages import ROUTES


def test_the_furnished_company_has_a_row_of_every_kind(ours):
    with within(ours.cast.company.id):
        models = [model for model in apps.get_models() if model.__module__.startswith("apps.")]
        empty = [model._meta.label for model in models if not model._default_manager.exists()]
    assert not empty, "Make one of each in tests/generated/furnishing.py."


@pytest.mark.parametrize("operation", OPERATIONS)
def test_the_example_of_an_operation_is_accepted(ours, operation):
    answer = call(ours, "mcp", operation)
    assert answer["status"] != "refused", f"Add to ARGUMENTS in tests/generated/examples.py: {answer['message']}"


def test_the_lists_of_exceptions_name_only_routes_that_exist():
    assert not (PUBLIC | CHANGE_NOTHING | PERSONAL) - ROUTES.keys()
