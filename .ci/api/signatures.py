"""Writes types and signatures so that two which mean the same to a caller read the same.

Parameters have no names, generic ones are numbered, aliases and `Self` are spelt out, and bounds are sorted.
"""

from dataclasses import dataclass, field, replace

from crates import Crates, Item, Json, variant

# Stands for a type or a trait of the workspace that no program can name.
UNNAMED = "{unnamed}"
ELIDED = "'_"


def angled(parts: list[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""


@dataclass(frozen=True)
class Writer:
    """Writes what stands in one item."""

    crates: Crates
    names: dict[Item, str]
    item: Item
    # What to write for `Self` and for each generic parameter in scope.
    scope: dict[str, str] = field(default_factory=dict)

    def with_parameters(self, generics: Json) -> "Writer":
        scope = dict(self.scope)
        for name in declared(generics):
            prefix = "'l" if name.startswith("'") else "T"
            scope[name] = f"{prefix}{sum(known.startswith(prefix) for known in scope.values())}"
        return replace(self, scope=scope)

    def with_self(self, name: str) -> "Writer":
        return replace(self, scope=self.scope | {"Self": name})

    def parameters(self, generics: Json) -> str:
        return angled([self.scope[name] for name in declared(generics)])

    def where(self, generics: Json) -> str:
        """All the bounds, whether they were written beside the parameters or after `where`."""
        bounds: dict[str, list[Json]] = {}
        for parameter in generics["params"]:
            kind, details = variant(parameter["kind"])
            if kind == "type" and not details["is_synthetic"]:
                bounds[self.scope[parameter["name"]]] = list(details["bounds"])
            elif kind == "lifetime":
                bounds[self.scope[parameter["name"]]] = [{"outlives": other} for other in details["outlives"]]
        for kind, predicate in map(variant, generics["where_predicates"]):
            if kind == "bound_predicate":
                bounds.setdefault(self.type(predicate["type"]), []).extend(predicate["bounds"])
            else:
                outlives = [{"outlives": other} for other in predicate["outlives"]]
                bounds.setdefault(self.generic(predicate["lifetime"]), []).extend(outlives)
        clauses = sorted(f"{subject}: {self.bounds(some)}" for subject, some in bounds.items() if some)
        return f" where {', '.join(clauses)}" if clauses else ""

    def bounds(self, bounds: list[Json]) -> str:
        written = []
        for kind, bound in map(variant, bounds):
            if kind == "trait_bound":
                written.append(("?" if bound["modifier"] == "maybe" else "") + self.path(bound["trait"]))
            elif kind == "outlives":
                written.append(self.generic(bound))
            else:
                written.append(f"use{angled([self.generic(variant(captured)[1]) for captured in bound])}")
        return " + ".join(sorted(written))

    def generic(self, name: str) -> str:
        return self.scope.get(name, name)

    def signature(self, signature: Json) -> str:
        inputs = [("self: " if name == "self" else "") + self.type(type) for name, type in signature["inputs"]]
        return f"({', '.join(inputs)}){self.returned(signature['output'])}"

    def returned(self, type: Json) -> str:
        return f" -> {self.type(type)}" if type else ""

    def path(self, path: Json) -> str:
        target = self.crates.find(self.item, path["id"])
        name = self.names.get(target) if target else self.crates.foreign_name(self.item, path["id"])
        form, given = variant(path["args"] or {"angle_bracketed": {"args": [], "constraints": []}})
        if form == "parenthesized":
            return f"{name}({', '.join(map(self.type, given['inputs']))}){self.returned(given['output'])}"

        arguments = [self.argument(argument) for argument in given["args"]]
        if target and target.kind == "type_alias":
            return self.expand(target, arguments)
        arguments = [argument for argument in arguments if argument != ELIDED]
        for constraint in given["constraints"]:
            kind, binding = variant(constraint["binding"])
            bound = f" = {self.argument(binding)}" if kind == "equality" else f": {self.bounds(binding)}"
            arguments.append(constraint["name"] + bound)
        return (name or UNNAMED) + angled(arguments)

    def expand(self, alias: Item, arguments: list[str]) -> str:
        """The type that an alias stands for, given these arguments."""
        writer = replace(self, item=alias, scope={})
        lifetimes = [argument for argument in arguments if argument.startswith("'")]
        others = [argument for argument in arguments if not argument.startswith("'")]
        for parameter in alias.inner["generics"]["params"]:
            kind, details = variant(parameter["kind"])
            if kind == "lifetime":
                writer.scope[parameter["name"]] = lifetimes.pop(0) if lifetimes else ELIDED
            else:
                writer.scope[parameter["name"]] = others.pop(0) if others else writer.type(details["default"])
        return writer.type(alias.inner["type"])

    def argument(self, argument: Json) -> str:
        kind, inner = variant(argument)
        if kind == "type":
            return self.type(inner)
        return self.generic(inner if kind == "lifetime" else inner["expr"])

    def type(self, type: Json) -> str:
        kind, inner = variant(type)
        match kind:
            case "resolved_path":
                return self.path(inner)
            case "generic":
                return self.generic(inner)
            case "primitive":
                return str(inner)
            case "tuple":
                return f"({', '.join(map(self.type, inner))}{',' if len(inner) == 1 else ''})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {self.generic(inner['len'])}]"
            case "borrowed_ref":
                lifetime = self.generic(inner["lifetime"] or ELIDED)
                lifetime = "" if lifetime == ELIDED else f"{lifetime} "
                return f"&{lifetime}{'mut ' if inner['is_mutable'] else ''}{self.type(inner['type'])}"
            case "raw_pointer":
                return f"*{'mut' if inner['is_mutable'] else 'const'} {self.type(inner['type'])}"
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "dyn_trait":
                traits = sorted(self.path(one["trait"]) for one in inner["traits"])
                lifetime = self.generic(inner["lifetime"] or ELIDED)
                return f"dyn {' + '.join(traits if lifetime == ELIDED else [*traits, lifetime])}"
            case "function_pointer":
                return f"fn{self.signature(inner['sig'])}"
            case "qualified_path":
                return f"{self.type(inner['self_type'])}::{inner['name']}"
        raise ValueError(f"rustdoc's JSON has a kind of type that this script does not know: {kind}")


def declared(generics: Json) -> list[str]:
    """The names of the generic parameters, without those that rustdoc makes up for `impl Trait`."""
    parameters = generics["params"]
    return [one["name"] for one in parameters if not variant(one["kind"])[1].get("is_synthetic")]
