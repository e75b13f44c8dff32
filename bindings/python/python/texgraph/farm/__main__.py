"""The farm's command line."""

import argparse
import importlib.util
import sys
from pathlib import Path

from .. import Error, Options
from . import _cluster
from ._driver import Driver
from ._job import Job

INTERRUPTED_STATUS = 130


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    if not all(importlib.util.find_spec(package) for package in ("ray", "tqdm")):
        parser.error("the farm needs the extra `texgraph[ray]`")
    if arguments.preset == "unity":
        parser.error("Unity's GUIDs depend on the project around the folder: use `texgraph bake`")

    try:
        with Driver(_job(arguments), arguments.seed, arguments.out) as driver:
            if driver.seeds_left:
                with _cluster.connect(arguments.address, arguments.workers):
                    driver.run()
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted: run it again to go on", file=sys.stderr)
        return INTERRUPTED_STATUS
    print(driver.summary())
    return 1 if driver.failed_count else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m texgraph.farm", description="Bake a graph's seeds on a Ray cluster.")
    add = parser.add_argument
    add("graph", type=Path, help="a graph file")
    add("--seed", type=_seeds, required=True, metavar="A..B", help="the seeds, both included")
    add("-o", "--out", type=Path, default=Path("out"), metavar="DIR", help="where files go")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--address", help="a running cluster [default: start one on this machine]")
    where.add_argument("--workers", type=_count, metavar="N", help="local workers [default: one per core]")

    add = parser.add_argument_group("as for `texgraph bake`").add_argument
    add("--size", type=_size, metavar="N|WxH")
    add("--time", type=float, default=0.0)
    add("--variant", metavar="NAME")
    add("--set", type=_pair, action="append", default=[], metavar="NAME=VALUE")
    add("--input", type=_pair, action="append", default=[], metavar="NAME=PICTURE")
    add("--output", action="append", default=[], metavar="NAME")
    add("--material", action="append", default=[], metavar="NAME")
    add("--lib", type=Path, action="append", default=[], metavar="DIR")
    add("--search-path", type=Path, action="append", default=[], metavar="DIR")
    add("--tokens", type=Path, metavar="FILE")
    add("--name")
    add("--format")
    add("--preset")
    return parser


def _seeds(text: str) -> range:
    first, _, last = text.partition("..")
    seeds = range(int(first), int(last if ".." in text else first) + 1)
    if not seeds:
        raise argparse.ArgumentTypeError("the first seed is above the last")
    return seeds


def _count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("there must be at least one")
    return int(text)


def _size(text: str) -> int | tuple[int, int]:
    width, cross, height = text.lower().partition("x")
    return (int(width), int(height)) if cross else int(width)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("expected a name, `=` and a value")
    return name, value


def _job(arguments: argparse.Namespace) -> Job:
    options = Options(
        size=arguments.size,
        time=arguments.time,
        variant=arguments.variant,
        typed=dict(arguments.set),
        inputs={name: Path(picture).absolute() for name, picture in arguments.input},
        outputs=arguments.output,
        materials=arguments.material,
    )
    return Job(
        graph=arguments.graph.absolute(),
        name=arguments.name or arguments.graph.stem,
        format=arguments.format,
        preset=arguments.preset,
        options=options,
        libraries=[folder.absolute() for folder in arguments.lib],
        search_paths=[folder.absolute() for folder in arguments.search_path],
        tokens=arguments.tokens and arguments.tokens.absolute(),
    )


if __name__ == "__main__":
    sys.exit(main())
