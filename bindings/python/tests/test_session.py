"""Rendering and baking."""

import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import texgraph
from conftest import REPOSITORY, WALL, contents, one_node, run_cli
from texgraph import Session


def passed_through(session: Session, kind: str, picture: object) -> Any:
    graph = {"size": [3, 2], "inputs": [{"name": "P", "kind": kind}], "outputs": {"out": "$P"}}
    return session.render(graph, inputs={"P": picture})["out"]


def test_the_brick_wall_has_the_command_lines_bytes(session: Session) -> None:
    run_cli("bake", WALL, "-o", "theirs", "--preset", "unreal", "--seed", 3)
    paths = session.bake(WALL, "ours", preset="unreal", seed=3)
    assert contents(Path("ours")) == contents(Path("theirs"))
    assert sorted(paths) == sorted(Path("ours").iterdir())
    assert session.bake_to_bytes(WALL, preset="unreal", seed=3) == contents(Path("theirs"))


def test_the_package_is_the_command_too() -> None:
    # Only a true installation has the script.
    script = os.environ.get("TEXGRAPH_SCRIPT")
    command = [script] if script else [sys.executable, "-m", "texgraph"]
    flags = ["--size", "64", "--backend", "cpu", "--no-cache"]
    subprocess.run([*command, "bake", WALL, "-o", "ours", *flags], check=True)
    run_cli("bake", WALL, "-o", "theirs", "--size", 64)
    assert contents(Path("ours")) == contents(Path("theirs"))
    assert subprocess.run([*command, "bake", "absent.ron", *flags], check=False).returncode == 1
    assert subprocess.run([*command, "--nonsense"], check=False).returncode == 2


def test_maps_are_rows_of_texels(session: Session) -> None:
    graph = one_node("expr", {"code": "vec2(x, y)"})
    texels = session.render(graph)["out"]
    assert texels.dtype == np.float32 and texels.flags.writeable
    assert texels.tolist() == [[[(x + 0.5) / 4, (y + 0.5) / 2] for x in range(4)] for y in range(2)]
    part = session.render(graph, targets=[{"node": ["n"], "rectangle": [1, 1, 2, 1]}])["n"]
    assert np.array_equal(part, texels[1:, 1:3])


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8", "i4", "i8", "u1", "u2", ">u2", "?"])
@pytest.mark.parametrize(("kind", "channels"), [("Float", 1), ("Vec2", 2), ("Vec3", 3), ("Vec4", 4)])
def test_arrays_of_any_layout_and_dtype(session: Session, dtype: str, kind: str, channels: int) -> None:
    array = np.arange(6 * channels).reshape(2, 3, channels).astype(dtype)
    expected = array / {"u1": 255, "u2": 65535}.get(dtype.lstrip(">"), 1)
    backwards = np.flip(np.flip(array).copy())
    with_gaps = np.repeat(array, 2, axis=1)[:, ::2]
    for layout in [array, np.asfortranarray(array), backwards, with_gaps, array.squeeze()]:
        assert np.array_equal(passed_through(session, kind, layout), expected.astype("f4"))


def test_bytes_are_srgb_on_a_colour_unless_told_otherwise(session: Session) -> None:
    grey = np.full((2, 3, 3), 128, np.uint8)
    decoded = ((128 / 255 + 0.055) / 1.055) ** 2.4
    assert passed_through(session, "Color", grey)[0, 0, 0] == pytest.approx(decoded, abs=1e-6)
    linear = texgraph.Picture(grey, linear=True)
    assert passed_through(session, "Color", linear)[0, 0, 0] == np.float32(128 / 255)


def test_a_picture_may_be_a_path_or_a_files_bytes(session: Session) -> None:
    ramp = one_node("expr", {"code": "x"}, size=[3, 2])
    [path] = session.bake(ramp, ".", format="exr")
    for picture in [path, path.read_bytes()]:
        assert np.array_equal(passed_through(session, "Float", picture), session.render(ramp)["out"])


@pytest.mark.parametrize(
    "bad",
    [np.zeros((2, 2, 5)), np.zeros((0, 2)), np.zeros((1, 1, 1, 1)), np.zeros((2, 2), complex)]
    + [float("nan"), object(), b"no picture", "text", Path("absent.png")],
)
def test_bad_inputs_are_errors(session: Session, bad: object) -> None:
    with pytest.raises(texgraph.Error):
        passed_through(session, "Float", bad)


def test_errors_name_the_node_and_warnings_warn(session: Session) -> None:
    with pytest.raises(texgraph.Error, match="octaves") as caught:
        session.render(one_node("noise/perlin", {"octavs": 3}))
    [diagnostic] = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (diagnostic.code, diagnostic.node, diagnostic.severity) == ("unknown-port", "n", "error")
    with pytest.warns(texgraph.GraphWarning, match="out-of-range"):
        session.render(one_node("noise/perlin", {"octaves": np.int64(1000)}))
    with pytest.raises(texgraph.Error, match="sede"):
        session.render(WALL, sede=1)  # type: ignore[call-arg]
    with pytest.raises(texgraph.Error, match="no library folder"):
        Session(libraries=["absent"])


def test_files_can_stay_in_memory() -> None:
    files = {
        "nodes/half.ron": b'Graph(nodes: {"n": (type: "value", values: {"@in": "a"})}, outputs: {"o": "n"})',
        "tokens.ron": b'{"a": 0.5}',
    }
    session = Session(files=files, libraries=["nodes"], tokens="tokens.ron")
    assert session.render(one_node("half", {}))["out"].max() == 0.5
    [path] = session.bake(one_node("half", {}), "out")
    _, [png] = session.call("read_file", {"path": path})
    assert png.startswith(b"\x89PNG") and not os.listdir()


def test_a_project_gives_its_libraries_tokens_and_presets() -> None:
    files = {
        "game/nodes/half.ron": b'Graph(nodes: {"n": (type: "value", values: {"@in": "a"})}, outputs: {"o": "n"})',
        "game/texgraph.ron": b'Project(libraries: ["nodes"], tokens: {"a": 0.5},'
        b' presets: {"own": {"T_{name}.png": (texel: "out")}})',
    }
    session = Session(files=files, project="game/texgraph.ron")
    assert session.render(one_node("half", {}))["out"].max() == 0.5
    assert list(session.bake_to_bytes(one_node("half", {}), name="a", preset="own")) == ["T_a.png"]


def test_a_preview_shows_itself(session: Session) -> None:
    run_cli("preview", WALL, "--size", 64, "-o", "theirs.png")
    assert session.preview(WALL, size=64)._repr_png_() == Path("theirs.png").read_bytes()


def test_node_types_are_the_command_lines(session: Session) -> None:
    assert "filter/blur" in session.type_names()
    [listed] = json.loads(run_cli("nodes", "filter/blur", "--json"))["nodes"]
    assert session.node_type("filter/blur") == listed


def test_threads_share_a_session(session: Session) -> None:
    def render(seed: int) -> bytes:
        return session.render(one_node("noise/perlin", {}), seed=seed)["out"].tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(render, range(16))) == [render(seed) for seed in range(16)]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_stops_a_bake_from_which_the_gil_is_free() -> None:
    compiling = threading.Event()

    class Announcer(texgraph.Resolver):
        prefix = "announce:"

        def resolve(self, claim: texgraph.Claim) -> None:
            compiling.set()

    def interrupt() -> None:
        compiling.wait()
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts a background job with SIGINT ignored, and Python then installs no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    session = Session(resolvers=[Announcer()])
    threading.Thread(target=interrupt, daemon=True).start()
    slow = one_node("noise/perlin", {"octaves": 8, "announce:seed": 0}, size=8192)
    with pytest.raises(KeyboardInterrupt):
        session.bake(slow, "out")
    # The bake was cancelled, and not merely waited for.
    assert not list(Path().glob("out/*"))
    assert session.render(one_node("value", {"in": 1}))["out"].min() == 1


def test_the_manuals_examples_run() -> None:
    shutil.copy(WALL, "wall.ron")
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) > 2
    subprocess.run([sys.executable, "-W", "error", "-c", "\n".join(blocks)], check=True)
