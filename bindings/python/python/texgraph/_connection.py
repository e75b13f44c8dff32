"""The way to the native service: one call at a time, with its failures as exceptions."""

import json
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence

from . import _native
from ._diagnostics import Error, bad_request, diagnostics_of
from ._json import Json, dumps
from ._resolver import Resolver, ask, describe


class Connection:
    def __init__(self, settings: Json, resolvers: Iterable[Resolver]) -> None:
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._watch = _ResolverWatch()
        # The garbage collector may run in the middle of a call, so it only lists what to close.
        self.abandoned_documents: deque[int] = deque()
        functions = [(describe(one), self._watch.wrap(one)) for one in resolvers]
        try:
            self._service = _native.Service(_encode(settings), functions)
        except _native.Failure as failure:
            raise _error(failure) from None

    def call(
        self, name: str, arguments: Mapping[str, object], buffers: Sequence[bytes] = ()
    ) -> tuple[Json, list[bytearray]]:
        # Either would wait for ever: for the lock, or for threads that a fork does not copy.
        if self._watch.thread == threading.get_ident():
            raise bad_request("a resolver cannot use the session that is asking it")
        if self._process != os.getpid():
            raise bad_request("a session cannot be used after a fork: make one in this process")

        text = _encode(arguments)
        with self._lock:
            while self.abandoned_documents:
                self._service.call("close", dumps({"document": self.abandoned_documents.pop()}), [])
            try:
                reply, results = self._service.call(name, text, buffers)
            except _native.Failure as failure:
                raise _error(failure) from self._watch.exception
            finally:
                self._watch.exception = None
        return json.loads(reply), results


class _ResolverWatch:
    """Which thread is in a resolver, and the first exception that one has raised in this call."""

    def __init__(self) -> None:
        self.thread: int | None = None
        self.exception: Exception | None = None

    def wrap(self, resolver: Resolver) -> Callable[[str], str]:
        def watched(claim: str) -> str:
            self.thread = threading.get_ident()
            try:
                return ask(resolver, claim)
            except Exception as exception:
                self.exception = self.exception or exception
                raise
            finally:
                self.thread = None

        return watched


def _encode(arguments: object) -> str:
    try:
        return dumps(arguments)
    except (TypeError, ValueError) as error:
        raise bad_request(str(error)) from None


def _error(failure: _native.Failure) -> Error:
    return Error(diagnostics_of(json.loads(failure.args[0])))
