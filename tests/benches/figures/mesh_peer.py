"""Makes a lumpy knot's meshes, or bakes them with Blender's Cycles.

mesh_peer.py make FOLDER    writes low.obj, high.ply, and coarse.ply with an eleventh of its triangles
mesh_peer.py bake FOLDER    bakes normal and ao, and prints the seconds from reading to writing
"""

import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import bpy
import numpy as np

SIDE = 512
RAYS = 16
REACH = 0.25
ALONG = 126
AROUND = 20
ISLANDS = 3

Array = Any


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def knot(along: int, around: int) -> tuple[Array, Array]:
    """The points and normals of a tube round a trefoil knot, ring after ring."""
    t = np.linspace(0, 2 * np.pi, along, endpoint=False)[:, None]
    turn = np.linspace(0, 2 * np.pi, around, endpoint=False)[:, None]
    spine = np.stack(
        [
            np.sin(t) + 2 * np.sin(2 * t),
            np.cos(t) - 2 * np.cos(2 * t),
            -1.7 * np.sin(3 * t),
        ],
        -1,
    )
    ahead = unit(np.roll(spine, -1, 0) - np.roll(spine, 1, 0))
    side = unit(np.cross(ahead, (0, 0, 1)))
    normals = side * np.cos(turn) + np.cross(side, ahead) * np.sin(turn)
    return (spine + 0.5 * normals).reshape(-1, 3), normals.reshape(-1, 3)


def triangles(along: int, around: int) -> tuple[Array, Array, Array]:
    """For each corner of each triangle: its vertex, and its ring and place in the ring before they wrap."""
    i, j = np.divmod(np.arange(along * around), around)
    ring = (i[:, None] + (0, 1, 1, 0, 1, 0)).reshape(-1, 3)
    place = (j[:, None] + (0, 0, 1, 0, 1, 1)).reshape(-1, 3)
    return ring % along * around + place % around, ring, place


def write_low(path: Path) -> None:
    points, normals = knot(ALONG, AROUND)
    corners, ring, place = triangles(ALONG, AROUND)
    rings = ALONG // ISLANDS
    island = ring[:, :1] // rings
    uvs = np.stack(
        [
            0.01 + 0.98 * (ring / rings - island),
            (island + 0.03 + 0.94 * place / AROUND) / ISLANDS,
        ],
        -1,
    )
    lines = [
        f"{key} " + " ".join(f"{x:.6f}" for x in row)
        for key, rows in (("v", points), ("vn", normals), ("vt", uvs.reshape(-1, 2)))
        for row in rows
    ]
    lines += [
        "f " + " ".join(f"{v}/{3 * n + k + 1}/{v}" for k, v in enumerate(face))
        for n, face in enumerate(corners + 1)
    ]
    path.write_text("\n".join(lines) + "\n")


def write_high(path: Path, finer: int) -> None:
    points, normals = knot(ALONG * finer, AROUND * finer)
    lumps: Array = sum(
        depth * np.sin(pitch * points + np.roll(points, 1, 1) * 3).prod(1)
        for depth, pitch in ((0.13, 7), (0.05, 17), (0.015, 41))
    )
    corners = triangles(ALONG * finer, AROUND * finer)[0]
    faces = np.empty(len(corners), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, corners
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    path.write_bytes(
        header.encode()
        + (points + lumps[:, None] * normals).astype("<f4").tobytes()
        + faces.tobytes()
    )


def bake(folder: Path) -> float:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.device = "CPU"
    scene.cycles.use_adaptive_sampling = scene.cycles.use_denoising = False
    scene.cycles.max_bounces = 0
    scene.world = bpy.data.worlds.new("world")
    scene.world.light_settings.distance = 1000
    (folder / "peer").mkdir(exist_ok=True)

    start = perf_counter()
    bpy.ops.wm.ply_import(
        filepath=str(folder / "high.ply"), forward_axis="Y", up_axis="Z"
    )
    high = bpy.context.object
    bpy.ops.wm.obj_import(
        filepath=str(folder / "low.obj"), forward_axis="Y", up_axis="Z"
    )
    low = bpy.context.object
    high.select_set(True)
    high.active_material = bpy.data.materials.new("black")
    high.active_material.node_tree.links.clear()  # With a BSDF, each sample also traces a bounce that ao never uses.
    low.active_material = bpy.data.materials.new("target")
    nodes = low.active_material.node_tree.nodes
    nodes.active = target = nodes.new("ShaderNodeTexImage")
    for name, samples in (("normal", 1), ("ao", RAYS)):
        target.image = bpy.data.images.new(name, SIDE, SIDE, is_data=True)
        scene.cycles.samples = samples
        bpy.ops.object.bake(
            type=name.upper(),
            use_selected_to_active=True,
            cage_extrusion=REACH,
            max_ray_distance=2 * REACH,
            margin=16,
            margin_type="EXTEND",
        )
        target.image.save(filepath=str(folder / "peer" / f"{name}.png"))
    return perf_counter() - start


def main(job: str, folder: Path) -> None:
    if job == "make":
        write_low(folder / "low.obj")
        write_high(folder / "high.ply", 10)
        write_high(folder / "coarse.ply", 3)
        print("made")
    else:
        print(bake(folder))


main(sys.argv[1], Path(sys.argv[2]))
