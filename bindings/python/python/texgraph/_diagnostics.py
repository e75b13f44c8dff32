"""Errors and warnings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ._json import Json, load


@dataclass(frozen=True)
class Diagnostic:
    """What is wrong, where it is written, and which node the author can select to mend it."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    help: str | None = None
    node: str | None = None
    """The outermost node, on the author's own canvas."""
    path: list[str] | None = None
    """The ids from that node down to the one that it is about."""
    port: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        node = f"in `{' > '.join(self.path)}`: " if self.path else ""
        advice = f" ({self.help})" if self.help else ""
        return f"{place}{node}{self.message} [{self.code}]{advice}"


class Error(Exception):
    """Something could not be done. `diagnostics` has at least one error, and any warnings."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class GraphWarning(UserWarning):
    """A warning about a graph that was rendered or baked all the same."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def diagnostics_of(reply: Json) -> list[Diagnostic]:
    return [load(Diagnostic, fields) for fields in reply["diagnostics"]]


def bad_request(message: str) -> Error:
    return Error([Diagnostic("error", "bad-request", message)])
