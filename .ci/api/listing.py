"""Lists a public API as lines, each one fact that a program may rely on, and finds the facts that no longer hold.

An addition only adds lines, so a release's promise holds while all its lines are still listed. Two additions do break
programs. A new field or variant of an exhaustive type changes that type's `exhaustive` line. A new required member of
a trait adds a `required` line, which is the one kind that may go but not come.

An item with several paths is listed under one, and its other paths get a `use` line each. The path that the release
listed it under is preferred, so a type that has since been renamed reads as it did, as long as its old name works.
"""

import re
from collections.abc import Iterator

from crates import Crates, Item, Json, variant
from signatures import UNNAMED, Writer

# The compiler's own auto traits, which no stable program can name.
UNSTABLE_TRAITS = ("marker::Freeze", "marker::UnsafeUnpin", "clone::TrivialClone")


def broken_promises(crates: Crates, promised: list[str], release: set[str], extra: set[str]) -> list[str]:
    """What a release listed and the crates no longer keep. `extra` has the facts that rustdoc does not know."""
    release_names = {line.split()[1] for line in release if line.startswith("item ")}
    now = {without_idle_lifetime(line) for line in listing(crates, promised, release_names) | extra}
    release = {without_idle_lifetime(line) for line in release}
    broken = [f"gone or changed: {line}" for line in release - now if not line.startswith("required ")]
    for line in now - release:
        if line.startswith("required ") and line.split()[1].rpartition("::")[0] in release_names:
            broken.append(f"newly {line}")
    return sorted(broken)


def without_idle_lifetime(line: str) -> str:
    """A method of `impl<'a> T<'a>` as it reads in `impl T<'_>`, if only `self` has that lifetime."""
    method = re.match(r"(?:const-)?fn ([\w:]+)<'l0>::", line)
    if not method:
        return line
    owner = method[1]
    elided = line.replace(f"{owner}<'l0>::", f"{owner}::", 1)
    elided = re.sub(rf"(\(self: (?:&mut |&)?{owner})<'l0>", r"\1", elided)
    return line if "'l0" in elided else elided


def listing(crates: Crates, promised: list[str], preferred: set[str]) -> set[str]:
    """Every fact about the promised crates."""
    lines: set[str] = set()
    names: dict[Item, str] = {}
    for item, paths in crates.public_paths(promised).items():
        if isinstance(item, str):
            lines.update(f"use {item} as {path}" for path in paths)
            continue
        names[item] = min(paths, key=lambda path: (path not in preferred, path.count("::"), path))
        lines.add(f"item {names[item]}")
        lines.update(f"use {names[item]} as {path}" for path in paths if path != names[item])

    for item, name in names.items():
        lines.update(describe(Writer(crates, names, item), item, name))
    for item in crates.items:
        if item.kind == "impl" and item.json["crate_id"] == 0:
            lines.update(describe_impl(Writer(crates, names, item), item))
    return lines


def describe(writer: Writer, item: Item, name: str) -> Iterator[str]:
    inner = item.inner
    declaration = name
    where = ""
    if isinstance(inner, dict) and "generics" in inner:
        writer = writer.with_parameters(inner["generics"])
        declaration += writer.parameters(inner["generics"])
        where = writer.where(inner["generics"])

    match item.kind:
        case "struct":
            yield f"struct {declaration}{where}"
            yield from describe_fields(writer.with_self(declaration), item, name)
        case "enum":
            yield f"enum {declaration}{where}"
            cases = item.children(inner["variants"])
            for case in cases:
                yield f"variant {name}::{case.name}"
                yield from describe_fields(writer.with_self(declaration), case, f"{name}::{case.name}")
            if is_exhaustive(item) and not inner["has_stripped_variants"]:
                # Their order shows in casts and in comparisons.
                yield f"exhaustive {name} {{ {', '.join(case.name for case in cases)} }}"
        case "trait":
            supertraits = f": {writer.bounds(inner['bounds'])}" if inner["bounds"] else ""
            yield f"{'unsafe ' if inner['is_unsafe'] else ''}trait {declaration}{supertraits}{where}"
            if inner["is_dyn_compatible"]:
                yield f"dyn {name}"
            for member in item.children(inner["items"]):
                yield from describe(writer, member, f"{name}::{member.name}")
                if is_required(member):
                    yield f"required {name}::{member.name}"
        case "function":
            qualifiers = "".join(f"{word} " for word in ("async", "unsafe") if inner["header"][f"is_{word}"])
            yield f"fn {declaration}{writer.signature(inner['sig'])}{where} {qualifiers}".rstrip()
            if inner["header"]["is_const"]:
                yield f"const-fn {name}"
        case "constant" | "assoc_const" | "static":
            yield f"{'static' if item.kind == 'static' else 'const'} {name}: {writer.type(inner['type'])}"
        case "type_alias":
            yield f"type {declaration} = {writer.type(inner['type'])}"
        case "assoc_type":
            yield f"type {declaration}: {writer.bounds(inner['bounds'])}".rstrip(": ")
        case _:
            yield f"{item.kind} {name}"


def describe_fields(writer: Writer, item: Item, name: str) -> Iterator[str]:
    """The fields of a struct or of a variant, and whether a program can build it and match it without `..`."""
    form, inner = variant(item.inner["kind"])
    fields: list[Item] = []
    is_whole = True
    pattern = ""
    if form == "tuple":
        fields = item.children(inner)
        is_whole = len(fields) == len(inner)
        pattern = f"({', '.join('_' for _ in fields)})"
    elif inner:
        fields = item.children(inner["fields"])
        is_whole = not inner["has_stripped_fields"]
        pattern = f" {{ {', '.join(sorted(field.name for field in fields))} }}"
    for field in fields:
        yield f"field {name}::{field.name}: {writer.type(field.inner)}"
    if is_whole and is_exhaustive(item):
        yield f"exhaustive {name}{pattern}"


def describe_impl(writer: Writer, item: Item) -> Iterator[str]:
    inner = item.inner
    if inner["blanket_impl"] or inner["is_negative"]:
        return
    writer = writer.with_parameters(inner["generics"])
    subject = writer.type(inner["for"])
    trait = writer.path(inner["trait"]) if inner["trait"] else ""
    if UNNAMED in subject + trait or trait in UNSTABLE_TRAITS:
        return

    writer = writer.with_self(subject)
    where = writer.where(inner["generics"])
    members = item.children(inner["items"])
    if trait:
        yield f"impl {subject}: {trait}{where}"
        for member in members:
            if member.kind == "assoc_type":
                yield f"impl {subject}: {trait} with {member.name} = {writer.type(member.inner['type'])}"
    else:
        for member in members:
            yield from (line + where for line in describe(writer, member, f"{subject}::{member.name}"))


def is_exhaustive(item: Item) -> bool:
    return "non_exhaustive" not in item.json["attrs"]


def is_required(member: Item) -> bool:
    default: Json = member.inner[{"function": "has_body", "assoc_const": "value", "assoc_type": "type"}[member.kind]]
    return not default
