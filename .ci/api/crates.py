"""Joins rustdoc's JSON for several crates, and finds the paths by which a program can name their items."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = Any


def variant(value: Json) -> tuple[str, Json]:
    """The name and the contents of a Rust enum's variant, as serde writes one."""
    if isinstance(value, str):
        return value, None
    [(name, contents)] = value.items()
    return name, contents


@dataclass(frozen=True)
class Item:
    """An item, with the crate that gives its ids their meaning."""

    crate_name: str
    id: int
    crate: Json = field(compare=False)

    @property
    def json(self) -> Json:
        return self.crate["index"][str(self.id)]

    @property
    def name(self) -> str:
        return str(self.json["name"])

    @property
    def kind(self) -> str:
        return variant(self.json["inner"])[0]

    @property
    def inner(self) -> Json:
        return variant(self.json["inner"])[1]

    def children(self, ids: list[int | None]) -> list["Item"]:
        """The items with these ids, but for private and hidden ones, which rustdoc leaves out."""
        return [
            Item(self.crate_name, id, self.crate) for id in ids if id is not None and str(id) in self.crate["index"]
        ]


class Crates:
    """The workspace's crates. An id means something only in its own crate, so they refer to each other by path."""

    def __init__(self, crates: dict[str, Json]) -> None:
        self.roots = {name: Item(name, crate["root"], crate) for name, crate in crates.items()}
        self.items = [Item(name, int(id), crate) for name, crate in crates.items() for id in crate["index"]]
        self.by_definition: dict[str, Item] = {}
        for item in self.items:
            summary = item.crate["paths"].get(str(item.id))
            if summary and summary["crate_id"] == 0:
                self.by_definition[str((summary["kind"], summary["path"]))] = item

    def find(self, user: Item, id: int) -> Item | None:
        """What an id in `user` refers to, if that is a visible item of the workspace."""
        summary = user.crate["paths"].get(str(id))
        if summary and summary["crate_id"] != 0:
            return self.by_definition.get(str((summary["kind"], summary["path"])))
        return next(iter(user.children([id])), None)

    def foreign_name(self, user: Item, id: int) -> str | None:
        """A name for an item from outside the workspace, without the private modules that it may move between."""
        summary = user.crate["paths"].get(str(id))
        if not summary or summary["path"][0] in self.roots:
            return None
        crate, *rest = summary["path"]
        if crate in ("std", "core", "alloc"):
            crate, *rest = rest
        return "::".join([crate, *rest[-1:]])

    def original(self, item: Item) -> Item:
        """The type that an alias is merely another name for, or else the item itself."""
        if item.kind != "type_alias":
            return item
        kind, path = variant(item.inner["type"])
        target = self.find(item, path["id"]) if kind == "resolved_path" else None
        if target is None:
            return item
        parameters = [parameter["name"] for parameter in item.inner["generics"]["params"]]
        arguments = variant(path["args"])[1]["args"] if path["args"] else []
        passed = [argument.get("lifetime") or argument.get("type", {}).get("generic") for argument in arguments]
        return self.original(target) if passed == parameters else item

    def exports(self, module: Item) -> Iterator[tuple[str, Item | str]]:
        """The names in a module, each with its item, or with its name if it comes from outside the workspace."""
        for item in module.children(module.inner["items"]):
            if item.kind != "use":
                yield item.name, self.original(item)
            elif target := self.find(item, item.inner["id"]):
                if not item.inner["is_glob"]:
                    yield item.inner["name"], self.original(target)
                elif target.kind == "module":
                    yield from self.exports(target)
                else:
                    yield from ((case.name, case) for case in target.children(target.inner["variants"]))
            elif name := self.foreign_name(item, item.inner["id"]):
                yield item.inner["name"], name

    def public_paths(self, promised: list[str]) -> dict[Item | str, list[str]]:
        """Every path that leads from a promised crate to each item."""
        paths: dict[Item | str, list[str]] = {self.roots[name]: [name] for name in promised}

        def walk(module: Item, prefix: str, entered: list[Item]) -> None:
            for name, item in self.exports(module):
                paths.setdefault(item, []).append(f"{prefix}::{name}")
                if isinstance(item, Item) and item.kind == "module" and item not in entered:
                    walk(item, f"{prefix}::{name}", [*entered, item])

        roots = [self.roots[name] for name in promised]
        for root in roots:
            walk(root, root.crate_name, roots)
        return paths
