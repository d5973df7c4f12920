"""The ways in which an attempt ends without success. Which one is raised decides whether it can be tried again."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Setback(Exception):
    """`code` is a short stable word with a sentence in `explain`; `detail` is what the outside service said."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail


class Retry(Setback):
    """It provably did not happen, and may work later."""


class Failed(Setback):
    """It provably did not happen, and will not."""


class Unknown(Setback):
    """It may have happened."""


_sentences: dict[str, "StrOrPromise"] = {}


def explain(**sentences: "StrOrPromise") -> None:
    _sentences.update(sentences)


def sentence(code: str) -> str:
    return str(_sentences.get(code, code))


explain(
    worker_lost=_("The server was interrupted while this was leaving. It may or may not have left."),
    server_error=_("Gardefou met an internal error. The operator can find it in the logs."),
)
