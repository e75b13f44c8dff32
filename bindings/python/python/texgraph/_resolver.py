"""Resolvers that are written in Python."""

import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ._json import Json, dumps, load


@dataclass(frozen=True)
class Claim:
    """One key of one node, and what surrounds it."""

    key: str
    value: Any
    """What is written under the key."""
    port: Json
    """The port's `name`, `kind`, `unit` and the rest."""
    file: str | None
    """The text of the file that the key names, if the resolver `names` a `text_file`."""
    typed: Any
    """What the node also types under the port's own name."""
    node: str
    node_meta: Any
    graph_meta: Any
    """The `meta` of the author's own graph."""
    inputs: Json | None
    """The enclosing graph's constant inputs, if the resolver `reads_inputs`."""
    size: list[int]
    time: float
    iteration: int | None
    random: float
    """A number from 0 to 1 that follows the node's seed."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An answer that is more than a plain value."""

    value: Any = None
    expression: str | None = None
    """Code that is evaluated at each texel."""
    picture: str | None = None
    """A path, relative to the file that holds the key."""
    source: str | None = None
    """The source that the key names, to be wired to the port."""
    warning: str | None = None
    code: str | None = None
    help: str | None = None


class Refusal(Exception):
    """A resolver raises this to put an error on the key that it was asked about."""

    def __init__(self, message: str, *, code: str | None = None, help: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.help = help


class Resolver(ABC):
    """Gives a meaning to the keys that are its prefix and a port's name, such as `cm:radius`."""

    prefix: str
    names: Literal["nothing", "path", "text_file", "source"] = "nothing"
    """What a key's value names, or its first item does, so that edits can carry it along."""
    reads_inputs: bool = False
    """Whether claims show the graph's inputs. Edits that would move such a key are refused."""

    @abstractmethod
    def resolve(self, claim: Claim) -> object:
        """The port's value, an `Answer`, or `None` to leave the port as it is.

        It runs on another thread than the call that needs it, and must not use that session.
        """


def ask(resolver: Resolver, claim: str) -> str:
    """A resolver's answer to a claim, both as JSON."""
    try:
        answer = resolver.resolve(load(Claim, json.loads(claim)))
    except Refusal as refusal:
        return dumps({"error": str(refusal), "code": refusal.code, "help": refusal.help})
    return dumps(asdict(answer) if isinstance(answer, Answer) else {"value": answer})


def describe(resolver: Resolver) -> str:
    fields = ("prefix", "names", "reads_inputs")
    return dumps({field: getattr(resolver, field) for field in fields})
