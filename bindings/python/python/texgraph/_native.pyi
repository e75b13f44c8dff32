from collections.abc import Callable, Sequence
from typing import Self, final

__all__ = ["SCHEMA", "VERSION", "Failure", "Service", "run_command"]

SCHEMA: str
VERSION: str

class Failure(Exception): ...

@final
class Service:
    def __new__(cls, settings: str, resolvers: Sequence[tuple[str, Callable[[str], str]]]) -> Self: ...
    def call(self, name: str, arguments: str, buffers: Sequence[bytes]) -> tuple[str, list[bytearray]]: ...

def run_command(arguments: Sequence[str]) -> int: ...
