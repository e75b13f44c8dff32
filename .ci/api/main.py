"""Holds the public API to what each release promised.

main.py check           fails if a line of any tests/frozen/*/interface/api.txt no longer holds
main.py record RELEASE  writes tests/frozen/RELEASE/interface/api.txt
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from crates import Crates, Json
from listing import broken_promises, listing

PROMISED = ["texgraph", "texgraph_cli", "texgraph_expr"]
# Their types and traits are part of the API, so a program must use the same major versions.
SHOWN_THROUGH = ["dew-core", "dew-scalar", "indexmap", "serde", "wgpu"]

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
FROZEN = REPOSITORY / "tests/frozen"


def cargo(arguments: str, **environment: str) -> bytes:
    return subprocess.check_output(["cargo", *arguments.split()], cwd=REPOSITORY, env=os.environ | environment)


def document(metadata: Json) -> Crates:
    # This is the workspace as CI documents it anyway, so no dependency is checked a second time.
    flags = "-Z unstable-options --output-format json --cap-lints allow"
    cargo(
        "doc --quiet --locked --workspace --all-features --no-deps", RUSTDOC=str(HERE / "rustdoc"), RUSTDOCFLAGS=flags
    )
    folder = Path(metadata["target_directory"]) / "doc"
    targets = [target for package in metadata["packages"] for target in package["targets"]]
    names = [target["name"] for target in targets if "lib" in target["kind"] and target["doc"]]
    return Crates({name: json.loads((folder / f"{name}.json").read_bytes()) for name in names})


def manifest_facts(metadata: Json) -> set[str]:
    facts: set[str] = set()
    for package in metadata["packages"]:
        if package["name"].replace("-", "_") in PROMISED:
            facts.update(f"feature {package['name']}/{feature}" for feature in package["features"])
            facts.update(f"default {package['name']}/{feature}" for feature in package["features"].get("default", []))
        for dependency in package["dependencies"]:
            if dependency["name"] in SHOWN_THROUGH:
                numbers = dependency["req"].lstrip("^=~").split(".")
                major = ".".join(numbers[:2]) if numbers[0] == "0" else numbers[0]
                facts.add(f"dependency {dependency['name']} {major}")
    return facts


def check(metadata: Json) -> None:
    crates = document(metadata)
    files = sorted(FROZEN.glob("*/interface/api.txt"))
    errors = [] if files else [f"there is no listing under {FROZEN}"]
    for file in files:
        release = set(file.read_text().splitlines())
        broken = broken_promises(crates, PROMISED, release, manifest_facts(metadata))
        errors += [f"{file.relative_to(REPOSITORY)}: {promise}" for promise in broken]
    if errors:
        sys.exit("\n".join(errors))


def record(metadata: Json, release: str) -> None:
    lines = listing(document(metadata), PROMISED, set()) | manifest_facts(metadata)
    path = FROZEN / release / "interface/api.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x") as file:
        # The second word says what a line is about.
        file.writelines(f"{line}\n" for line in sorted(lines, key=lambda line: (line.split()[1:], line)))


def main() -> None:
    metadata = json.loads(cargo("metadata --format-version 1 --no-deps"))
    match sys.argv[1:]:
        case ["check"]:
            check(metadata)
        case ["record", release]:
            record(metadata, release)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
