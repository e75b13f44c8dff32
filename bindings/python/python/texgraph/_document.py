"""A graph that is being edited."""

import pathlib
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from ._connection import Connection
from ._diagnostics import Diagnostic, bad_request
from ._json import Json, Path, load


class Document:
    """A graph with its file's text and a history of edits. `Session.open` and `new` make one.

    An edit changes only the text that it has to, so comments survive. One that fails raises
    `Error` and changes nothing.
    """

    def __init__(self, connection: Connection, source: Json) -> None:
        self._connection = connection
        self._state, _ = connection.call("open", {"graph": source})
        weakref.finalize(self, connection.abandoned_documents.append, self._state["document"])

    @property
    def path(self) -> pathlib.Path:
        """Where it is saved."""
        return pathlib.Path(self._state["path"])

    @property
    def text(self) -> str:
        """The text that a save would write."""
        return str(self._state["text"])

    @property
    def graph(self) -> Json:
        """The graph in the JSON form. Changing this does not change the document."""
        return dict(self._state["graph"])

    @property
    def modified(self) -> bool:
        """Whether it differs from what was last opened or saved."""
        return bool(self._state["modified"])

    def edit(self, *edits: Mapping[str, object], amend: bool = False) -> list[Any]:
        """Makes any edits of the JSON form as one step, or as part of the last. Gives their results."""
        self._state = self._call("edit", edits=edits, amend=amend)
        return list(self._state["results"])

    def add_node(
        self,
        type: str,
        *,
        id: str | None = None,
        values: Mapping[str, object] | None = None,
        wires: Mapping[str, str] | None = None,
    ) -> str:
        """Adds a node, and gives its id."""
        return str(self._edit("add_node", type=type, id=id, values=values or {}, wires=wires or {}))

    def remove_node(self, node: str) -> None:
        """Removes a node, and the wires and outputs that read it."""
        self._edit("remove_node", node=node)

    def connect(self, source: str, node: str, port: str) -> None:
        """Wires a source, such as `bricks.random` or `$Wear`, to a port."""
        self._edit("connect", source=source, node=node, port=port)

    def disconnect(self, node: str, port: str) -> None:
        """Removes a port's wire."""
        self._edit("disconnect", node=node, port=port)

    def set_value(self, node: str, key: str, value: object) -> None:
        """Types a value under a port's name, or sets a resolver's key such as `=radius`."""
        self._edit("set_value", node=node, key=key, value=value)

    def add_input(self, name: str, kind: str, **fields: object) -> None:
        """Adds an input, with fields such as `default`, `min` and `max`."""
        self._edit("add_input", input={"name": name, "kind": kind, **fields})

    def set_output(self, name: str, source: str) -> None:
        """Adds an output, or gives one another source."""
        self._edit("set_output", name=name, source=source)

    def group(self, nodes: Sequence[str], name: str) -> str:
        """Moves nodes into a new sub-graph, and gives the id of its instance."""
        return str(self._edit("group", nodes=nodes, name=name))

    def check_wire(self, source: str, node: str, port: str) -> Diagnostic | None:
        """The error that a wire would bring, if any."""
        error = self._call("check_wire", source=source, node=node, port=port)["error"]
        return load(Diagnostic, error) if error else None

    def copy(self, nodes: Sequence[str]) -> str:
        """Some nodes as text, for the edit `paste`."""
        return str(self._call("copy", nodes=nodes)["text"])

    def undo(self) -> None:
        """Takes back the last step, if there is one."""
        self._state = self._call("undo")

    def redo(self) -> None:
        """Makes the last step that was undone again, if there is one."""
        self._state = self._call("redo")

    def save(self, path: Path | None = None, *, overwrite: bool = False) -> None:
        """Saves it, or saves it as another file.

        If someone else has changed its own file, that is an error unless `overwrite` is set.
        """
        self._state = self._call("save", path=path, overwrite=overwrite)

    def _source(self, connection: Connection) -> Json:
        if connection is not self._connection:
            raise bad_request("the document belongs to another session")
        return {"document": self._state["document"]}

    def _edit(self, op: str, **fields: object) -> object:
        return self.edit({"op": op, **fields})[0]

    def _call(self, name: str, **arguments: object) -> Json:
        reply, _ = self._connection.call(name, {"document": self._state["document"], **arguments})
        return reply
