"""The farm, on clusters that these tests start on loopback."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from conftest import REPOSITORY, WALL, contents, one_node, run_cli
from texgraph import Session
from texgraph.farm._cluster import private_environment

FARM = [sys.executable, "-m", "texgraph.farm"]


def farm(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*FARM, *arguments], capture_output=True, text=True, check=False)


def test_killing_one_of_two_workers_still_gives_the_command_lines_bytes() -> None:
    Path("source").mkdir()
    shutil.copy(WALL, "source/wall.ron")
    arguments = ["source/wall.ron", "--seed", "1..60", "--size", "128"]
    run_cli("bake", *arguments, "-o", "theirs")

    with private_environment():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            small = 100 << 20
            cluster.add_node(num_cpus=0, include_dashboard=False, object_store_memory=small)
            workers = [cluster.add_node(num_cpus=1, object_store_memory=small) for _ in range(2)]
            assert cluster.address.startswith("127.0.0.1:")
            with subprocess.Popen([*FARM, *arguments, "-o", "ours", "--address", cluster.address]) as run:
                while len(list(Path().glob("ours/*_height.png"))) < 10:
                    assert run.poll() is None
                    time.sleep(0.01)
                # Workers share no disk with the driver, so they cannot miss this.
                shutil.rmtree("source")
                cluster.remove_node(workers[0], allow_graceful=False)
                assert len(list(Path().glob("ours/*_height.png"))) < 60
            assert run.returncode == 0
        finally:
            cluster.shutdown()

    theirs = contents(Path("theirs"))
    assert contents(Path("ours")) == theirs
    entries = [json.loads(line) for line in Path("ours/wall.manifest.jsonl").read_text().splitlines()]
    assert [entry["seed"] for entry in entries] == list(range(1, 61))
    listed = {name: sha256 for entry in entries for name, sha256 in entry["files"].items()}
    assert listed == {name: hashlib.sha256(file).hexdigest() for name, file in theirs.items()}


def test_what_each_seed_reads_travels_and_only_what_is_stale_is_baked_again(session: Session) -> None:
    for name, code in [("a", "x"), ("mask", "x * y")]:
        session.bake(one_node("expr", {"code": code}), ".", name=name)
    Path("nodes").mkdir()
    Path("nodes/pick.ron").write_text(
        'Graph(inputs: {"in": Any()}, nodes: {"p": (type: "source/bitmap", values: {"file": "../a_out.png"})},'
        ' outputs: {"out": "p"})'
    )
    Path("tokens.ron").write_text('{"half": 0.5}')
    Path("g.ron").write_text(
        'Graph(size: 8, inputs: {"Mask": Float()}, nodes: {"p": (type: "pick", values: {"~repeat": (0, 1)}),'
        ' "v": (type: "value", values: {"@in": "half"})}, outputs: {"p": "p", "v": "v", "m": "$Mask"})'
    )
    arguments = shlex.split("g.ron --seed 4..11 --lib nodes --tokens tokens.ron --input Mask=mask_out.png")
    run_cli("bake", *arguments, "-o", "theirs")
    assert len({path.read_bytes() for path in Path("theirs").glob("*_p.png")}) == 2

    def run(expected: str) -> None:
        result = farm(*arguments, "-o", "ours", "--workers", "2")
        assert expected in result.stdout, result.stderr
        assert contents(Path("ours")) == contents(Path("theirs"))

    run("baked 8, skipped 0")
    # The first seed has no rounds, and so reads no picture.
    entries = map(json.loads, Path("ours/g.manifest.jsonl").read_text().splitlines())
    assert {len(entry["further_sources"]) for entry in entries} == {0, 1}
    run("baked 0, skipped 8")
    Path("ours/g_6_p.png").unlink()
    Path("ours/g_5_v.png").write_bytes(b"damaged")
    with Path("ours/g.manifest.jsonl").open("a") as manifest:
        manifest.write('{"seed": 3, "jo')
    run("baked 2, skipped 6")

    Path("tokens.ron").write_text('{"half": 0.25}')
    run_cli("bake", *arguments, "-o", "theirs")
    run("baked 8, skipped 0")


def test_the_manuals_command_runs() -> None:
    shutil.copy(WALL, "wall.ron")
    command = re.search(r"```sh\npython -m texgraph.farm (.*)", (REPOSITORY / "docs/farm.md").read_text())
    assert command
    result = farm(*shlex.split(command[1]))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.ron --seed 1..2", "no file"),
        ("wall.ron --seed 2..1", "above the last"),
        ("wall.ron --seed 1..2 --set Nothing=1", "Nothing"),
        ("wall.ron --seed 1..2 --preset unrael", "unrael"),
        ("wall.ron --seed 1..2 --preset unity", "GUID"),
    ],
)
def test_a_bad_job_fails_before_anything_is_started(arguments: str, cause: str) -> None:
    shutil.copy(WALL, "wall.ron")
    result = farm(*arguments.split())
    assert result.returncode != 0 and cause in result.stderr and "Traceback" not in result.stderr
    assert not Path("out").exists()
