"""Editing, and the schema against real documents."""

import gc
import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import texgraph
from conftest import REPOSITORY, WALL, one_node, validator
from texgraph import Session


def test_every_real_graph_fits_the_schema_and_survives_json(session: Session) -> None:
    paths = [*REPOSITORY.glob("examples/*.ron"), *REPOSITORY.glob("tests/frozen/v1/*/*.mtlx")]
    paths += [path for path in REPOSITORY.glob("library/nodes/**/*.ron") if "Kernel(" not in path.read_text()]
    assert len(paths) > 20
    for path in paths:
        graph = session.open(path).graph
        assert session.open(graph).graph == graph, path


def test_the_calls_that_have_no_method_fit_the_schema(session: Session) -> None:
    source = {"graph": {"file": WALL}, "options": {"size": 16}}
    assert len(session.call("node_types", {})[0]["nodes"]) == len(session.type_names())
    assert session.call("plan", source)[0]["plan"]["steps"]
    costs, _ = session.call("costs", {**source, "measure": True})
    assert sum(cost["share"] for cost in costs["nodes"]) == pytest.approx(1)
    assert session.call("node_types", {"search": "worley"})[0]["nodes"][0]["type"] == "noise/voronoi"
    ramp = {"json": one_node("expr", {"code": "x"})}
    assert session.call("seams", {"graph": ramp})[0]["seams"][0]["axes"] == ["x"]
    assert session.describe(WALL)["outputs"]

    broken = {"json": one_node("absent", {})}
    reply, buffers = session.call("render", {"graph": broken, "partial": True, "encoding": "rgba8"})
    assert reply["images"][0]["error"] and not buffers


def test_the_schema_is_sound_and_refuses_what_the_service_does(session: Session) -> None:
    jsonschema.Draft202012Validator.check_schema(json.loads(texgraph.SCHEMA))
    graphs: list[dict[str, object]] = [{"node": {}}, {"nodes": []}, {"inputs": [{"name": "a"}]}, {"seed": "a"}]
    for graph in graphs:
        assert not validator("graph").is_valid(graph)
        with pytest.raises(texgraph.Error):
            session.render({**one_node("value", {}), **graph})


def test_every_edit_is_made_and_undone(session: Session) -> None:
    kernel = 'Kernel(outputs: {"out": Float()}, body: "out = 0.25;")'
    original = f'// Mine.\nGraph(kernels: {{"k": {kernel}}})\n'
    document = session.new("a.ron", original)
    edits: list[dict[str, object]] = [
        {"op": "set_graph", "size": [4, 4], "seed": 2, "doc": "A test.", "meta": {"a": [1]}},
        {"op": "add_node", "type": "k", "id": "a", "at": [1, 2]},
        {"op": "add_node", "type": "math/add", "id": "b", "values": {"b": 9}},
        {"op": "rename_node", "node": "b", "to": "sum"},
        {"op": "set_node", "node": "sum", "doc": "Adds.", "meta": None, "bypass": False},
        {"op": "reset_port", "node": "sum", "port": "b"},
        {"op": "connect", "source": "a", "node": "sum", "port": "b"},
        {"op": "disconnect", "node": "sum", "port": "b"},
        {"op": "connect", "source": "a", "node": "sum", "port": "a"},
        {"op": "set_value", "node": "sum", "key": "=b", "value": "7"},
        {"op": "remove_value", "node": "sum", "key": "=b"},
        {"op": "expose", "node": "sum", "port": "b", "name": "B"},
        {"op": "rename_input", "name": "B", "to": "More"},
        {"op": "set_input", "input": {"name": "More", "kind": "Float", "default": 0.5}},
        {"op": "add_input", "input": {"name": "Spare", "kind": "Choice", "options": ["A", "B"]}},
        {"op": "remove_input", "name": "Spare"},
        {"op": "set_output", "name": "x", "source": "sum"},
        {"op": "set_output", "name": "y", "source": "a"},
        {"op": "remove_output", "name": "y"},
        {"op": "rename_output", "name": "x", "to": "total"},
        {"op": "group", "nodes": ["a", "sum"], "name": "both"},
        {"op": "enter", "subgraph": "both"},
        {"op": "set_node", "node": "a", "doc": "Inside."},
        {"op": "enter", "subgraph": None},
        {"op": "publish", "subgraph": "both", "folder": "nodes"},
        {"op": "ungroup", "node": "both"},
        {"op": "paste", "text": 'Graph(nodes: {"spare": (type: "value")})'},
        {"op": "remove_node", "node": "spare"},
    ]
    known = json.loads(texgraph.SCHEMA)["$defs"]["edit"]["oneOf"]
    assert {edit["op"] for edit in edits} == {one["properties"]["op"]["const"] for one in known}

    document.edit(*edits)
    assert np.array_equal(session.render(document)["total"], np.full((4, 4, 1), 0.75))
    assert document.graph["nodes"]["a"]["doc"] == "Inside."
    assert "math/add" in document.copy(["sum"])
    refusal = document.check_wire("sum", "sum", "a")
    assert refusal and refusal.code == "cycle"
    edited = document.text
    document.undo()
    assert document.text == original
    document.redo()
    assert document.text == edited and edited.startswith("// Mine.")


def test_a_save_spares_someone_elses_work(session: Session) -> None:
    document = session.new("a.ron")
    assert document.modified
    document.save()
    Path("a.ron").write_text("theirs")
    for one in [document, session.new("a.ron")]:
        with pytest.raises(texgraph.Error, match="overwrite"):
            one.save()
    document.save(overwrite=True)
    assert Path("a.ron").read_text() == document.text


def test_a_document_belongs_to_one_session_and_closes_when_dropped(session: Session) -> None:
    document = session.new()
    with pytest.raises(texgraph.Error, match="another session"):
        Session().render(document)
    del document
    gc.collect()
    with pytest.raises(texgraph.Error, match="no document 1"):
        session.call("undo", {"document": 1})
