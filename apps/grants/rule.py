from collections.abc import Mapping
from typing import Any, NamedTuple

from apps.grants.vocabulary import cap_of, mode_of


class Rule(NamedTuple):
    """What one level, a policy or a connection, says of one effect, and the acceptances behind it ("" for none)."""

    mode: str
    cap: int
    mode_acceptance: str = ""
    cap_acceptance: str = ""

    @property
    def acceptances(self) -> tuple[str, str]:
        return self.mode_acceptance, self.cap_acceptance


def rule_in(settings: Mapping[str, Any], acceptances: Mapping[str, str], effect: str) -> Rule:
    mode, cap = mode_of(effect), cap_of(effect)
    return Rule(settings[mode], settings[cap], acceptances.get(mode, ""), acceptances.get(cap, ""))
