"""Rendering, baking and opening graphs."""

import pathlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from ._connection import Connection
from ._diagnostics import Diagnostic, GraphWarning, diagnostics_of
from ._document import Document
from ._json import Json, Path
from ._options import Options, encode
from ._resolver import Resolver

Graph = Path | Document | Mapping[str, Any]
"""A file, an open document, or a graph in the JSON form."""


@dataclass(frozen=True)
class Preview:
    """A picture of a lit material, which shows itself in a notebook."""

    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


class Session:
    """Compiles and renders graphs. Keep one: it recomputes only what has changed.

    Threads may share it, and take turns. Work releases the GIL and obeys Ctrl-C.
    """

    def __init__(
        self,
        *,
        backend: Literal["cpu", "gpu", "auto"] = "cpu",
        libraries: Sequence[Path] = (),
        project: Path | None = None,
        resolvers: Iterable[Resolver] = (),
        files: Mapping[str, bytes] | None = None,
        **settings: object,
    ) -> None:
        """Starts a session. Given `files`, it reads and writes in memory, and not on the disk.

        `project` is a `texgraph.ron` to take libraries, tokens and presets from.
        `settings` are the others of the JSON form, such as `threads` and `tokens`.
        """
        tokens = settings.pop("tokens", None)
        settings.update(backend=backend, libraries=libraries, memory_files=files is not None)
        self._connection = Connection(settings, resolvers)
        for path, contents in (files or {}).items():
            self.call("write_file", {"path": path, "buffer": 0}, [contents])
        # Their file may be one of those.
        self.call("set_tokens", {"tokens": tokens})
        if project is not None:
            reply, _ = self.call("set_project", {"file": project})
            _warn(reply)

    def render(
        self,
        graph: Graph,
        *,
        targets: Sequence[Mapping[str, object]] | None = None,
        **options: Unpack[Options],
    ) -> dict[str, NDArray[np.float32]]:
        """Each output's linear values as [height, width, channels], or else each target's."""
        reply, buffers = self._run("render", graph, options, targets=targets)
        _warn(reply)
        maps = {}
        for image in reply["images"]:
            width, height = image["size"]
            texels = np.frombuffer(buffers[image["buffer"]], np.float32)
            maps[image["name"]] = texels.reshape(height, width, image["channels"])
        return maps

    def bake(
        self,
        graph: Graph,
        folder: Path,
        *,
        name: str | None = None,
        format: str | None = None,
        preset: str | Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> list[pathlib.Path]:
        """Writes the files that the command line would, and gives their paths."""
        reply, _ = self._run("bake", graph, options, folder=folder, name=name, format=format, preset=preset)
        _warn(reply)
        return [pathlib.Path(file["path"]) for file in reply["files"]]

    def bake_to_bytes(
        self,
        graph: Graph,
        *,
        name: str | None = None,
        format: str | None = None,
        preset: str | Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> dict[str, bytes]:
        """Like `bake`, but gives each file's bytes by its name, and writes nothing."""
        reply, buffers = self._run("bake", graph, options, name=name, format=format, preset=preset)
        _warn(reply)
        return {file["path"]: bytes(buffers[file["buffer"]]) for file in reply["files"]}

    def preview(
        self,
        graph: Graph,
        *,
        shape: Literal["sphere", "plane"] | None = None,
        side: int | None = None,
        **options: Unpack[Options],
    ) -> Preview:
        """The material lit on one shape, `side` pixels wide; or on both, above its maps."""
        reply, buffers = self._run("preview", graph, options, shape=shape, side=side)
        _warn(reply)
        return Preview(bytes(buffers[reply["buffer"]]))

    def check(self, graph: Graph, **options: Unpack[Options]) -> list[Diagnostic]:
        """A graph's errors and warnings. It raises only if there is no graph to speak of."""
        return diagnostics_of(self.describe(graph, **options))

    def describe(self, graph: Graph, **options: Unpack[Options]) -> Json:
        """A graph's `inputs`, `outputs` and `nodes`, with what each port came to."""
        reply, _ = self._run("compile", graph, options)
        return reply

    def open(self, graph: Graph) -> Document:
        """Starts to edit a graph."""
        return Document(self._connection, self._source(graph))

    def new(self, path: Path = "untitled.ron", text: str = "Graph(\n)\n") -> Document:
        """Starts to edit a graph that is to be saved at `path`."""
        return Document(self._connection, {"text": text, "path": path})

    def type_names(self) -> list[str]:
        """Every node type, in alphabetical order."""
        reply, _ = self.call("type_names", {})
        return list(reply["names"])

    def node_type(self, name: str) -> Json:
        """A type's `doc`, `inputs` and `outputs`."""
        reply, _ = self.call("node_types", {"names": [name]})
        return dict(reply["nodes"][0])

    def files_read(self) -> list[str]:
        """The paths that have been read since this was last asked."""
        reply, _ = self.call("files_read", {})
        return list(reply["paths"])

    def call(
        self, name: str, arguments: Mapping[str, object], buffers: Sequence[bytes] = ()
    ) -> tuple[Json, list[bytearray]]:
        """Makes any call of the JSON form, and gives its reply and buffers."""
        return self._connection.call(name, arguments, buffers)

    def _run(self, call: str, graph: Graph, options: Options, **arguments: object) -> tuple[Json, list[bytearray]]:
        encoded, buffers = encode(options)
        arguments.update(graph=self._source(graph), options=encoded)
        return self.call(call, arguments, buffers)

    def _source(self, graph: Graph) -> Json:
        if isinstance(graph, Document):
            return graph._source(self._connection)
        return {"json": graph} if isinstance(graph, Mapping) else {"file": graph}


def _warn(reply: Json) -> None:
    """Warns at the line that called the session."""
    for diagnostic in diagnostics_of(reply):
        warnings.warn(GraphWarning(diagnostic), stacklevel=3)
    for note in reply.get("notes", []):
        warnings.warn(note, RuntimeWarning, stacklevel=3)
