"""Resolvers in Python."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import texgraph
from conftest import one_node, validator
from texgraph import Answer, Claim, Session


def session_with(function: Callable[[Claim], object], **fields: object) -> Session:
    def resolve(_: object, claim: Claim) -> object:
        validator("claim").validate(asdict(claim))
        return function(claim)

    resolver = type("Mine", (texgraph.Resolver,), {"prefix": "my:", "resolve": resolve, **fields})
    return Session(resolvers=[resolver()])


def test_a_claim_shows_its_surroundings() -> None:
    def add(claim: Claim) -> object:
        assert claim.inputs is not None
        return claim.value + claim.typed + claim.inputs["A"] + claim.graph_meta["b"] + claim.size[0]

    inputs = [{"name": "A", "kind": "Float"}]
    graph = one_node("value", {"my:in": 10, "in": 100}, inputs=inputs, meta={"b": 1000})
    assert session_with(add, reads_inputs=True).render(graph, inputs={"A": 0.5})["out"].max() == 1114.5


def test_no_answer_keeps_the_typed_value() -> None:
    graph = one_node("value", {"my:in": 1, "in": 3})
    assert session_with(lambda _: None).render(graph)["out"].max() == 3


def test_an_answer_may_be_an_expression_or_a_picture(session: Session) -> None:
    ramp = one_node("expr", {"code": "x"})
    [path] = session.bake(ramp, ".", format="exr")
    for answer in [Answer(expression="x"), Answer(picture=path.name)]:
        mine = session_with(lambda _, answer=answer: answer)  # type: ignore[misc]
        texels = mine.render(one_node("value", {"my:in": 0}))["out"]
        assert np.array_equal(texels[..., 0], session.render(ramp)["out"][..., 0])


def test_a_source_is_wired_and_follows_a_rename() -> None:
    session = session_with(lambda claim: Answer(source=claim.value), names="source")
    graph = one_node("value", {"my:in": "other"})
    graph["nodes"]["other"] = {"type": "value", "values": {"in": 0.25}}
    document = session.open(graph)
    document.edit({"op": "rename_node", "node": "other", "to": "quarter"})
    assert document.graph["nodes"]["n"]["values"]["my:in"] == "quarter"
    assert session.render(document)["out"].max() == 0.25


def test_a_table_is_read_through_the_session() -> None:
    session = session_with(lambda claim: float(str(claim.file).split()[claim.value[1]]), names="text_file")
    graph = one_node("value", {"my:in": ["table.txt", 1]})
    assert session.check(graph)[0].node == "n"
    assert session.files_read() == []
    for number in [2, 3]:
        Path("table.txt").write_text(f"1 {number}")
        assert session.render(graph)["out"].max() == number
    assert session.files_read() == ["table.txt"]


def test_a_refusal_and_a_bug_are_both_errors_on_the_node() -> None:
    def refuse(_: Claim) -> object:
        raise texgraph.Refusal("no", code="mine", help="ask nicely")

    graph = one_node("value", {"my:in": 0})
    [refusal] = session_with(refuse).check(graph)
    assert (refusal.code, refusal.node, refusal.port, refusal.help) == ("mine", "n", "in", "ask nicely")
    with pytest.raises(texgraph.Error, match="ZeroDivisionError") as caught:
        session_with(lambda claim: 1 / claim.value).render(graph)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert session_with(lambda _: Answer(value=1, expression="x")).check(graph)[0].code == "bad-resolver"


def test_a_resolver_that_uses_its_own_session_does_not_hang() -> None:
    session: Session = session_with(lambda _: session.type_names())
    with pytest.raises(texgraph.Error, match="that is asking it"):
        session.render(one_node("value", {"my:in": 0}))
