"""The operations that a connection is shown."""

from typing import Any

from apps.gate.decision import admit
from apps.gate.operation import OPERATIONS, Change, Operation
from apps.grants.models import Policy
from apps.grants.standing import Standing
from apps.grants.vocabulary import Mode
from apps.tenancy.scoping import within


def callable_by(standing: Standing) -> list[Operation[Any]]:
    """A stop hides nothing: it is temporary, and a client that had dropped its tools would not find them again."""
    with within(standing.company_id):
        policies = Policy.by_product()
    unstopped = standing._replace(stops=frozenset())

    def is_off(operation: Operation[Any]) -> bool:
        governed = isinstance(operation, Change) and bool(operation.product)
        return governed and policies[operation.product].rule(operation.effect).mode == Mode.OFF

    return [each for each in OPERATIONS.values() if not admit(unstopped, each.need) and not is_off(each)]
