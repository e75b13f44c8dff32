"""The tests use the package as it is installed, and compare it with the program `$TEXGRAPH`."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import pytest

import texgraph
from texgraph._connection import Connection
from texgraph._json import dumps

REPOSITORY = Path(__file__).parents[3]
WALL = REPOSITORY / "examples/brick_wall.ron"


def run_cli(*arguments: object) -> str:
    command = [os.environ["TEXGRAPH"], *map(str, arguments), "--backend", "cpu", "--no-cache"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def contents(folder: Path) -> dict[str, bytes]:
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".jsonl"}
    assert files
    return files


def one_node(type: str, values: Mapping[str, object], **fields: object) -> dict[str, Any]:
    nodes = {"n": {"type": type, "values": values}}
    return {"size": [4, 2], "nodes": nodes, "outputs": {"out": "n"}, **fields}


@cache
def validator(shape: str) -> jsonschema.Draft202012Validator:
    return jsonschema.Draft202012Validator({**json.loads(texgraph.SCHEMA), "$ref": f"#/$defs/{shape}"})


@pytest.fixture(autouse=True)
def check_every_call_against_the_schema(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    call = Connection.call

    def checked(self: Connection, name: str, arguments: Mapping[str, object], buffers: Sequence[bytes] = ()) -> object:
        reply, results = call(self, name, arguments, buffers)
        validator(f"{name}.arguments").validate(json.loads(dumps(arguments)))
        validator(f"{name}.reply").validate(reply)
        return reply, results

    monkeypatch.setattr(Connection, "call", checked)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def session() -> texgraph.Session:
    return texgraph.Session()
