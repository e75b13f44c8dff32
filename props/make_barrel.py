"""Writes a steel drum beside this script, as `barrel.obj` and `barrel_high.ply`. Lengths are metres, and y is up."""

import math
import struct
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

Vector = tuple[float, float, float]
Profile = list[tuple[float, float]]
"""Radii and heights, which run up the outside, so that the solid is on their left."""

RADIUS = 0.286
HEIGHT = 0.88
LID_RADIUS = 0.278
LID_DEPTH = 0.02
HOOP = 0.147
"""How far each rolling hoop is from the middle."""

LOW_SIDES = 40
HIGH_SIDES = 80

DENTS = [
    (0.9, 0.17, 0.07, 0.009),
    (2.6, 0.7, 0.09, 0.008),
    (4.4, 0.42, 0.08, 0.008),
    (5.6, 0.76, 0.05, 0.006),
]
"""The angle, height, width and depth of each."""

BUNGS = [(0.13, 0.15, 0.042), (-0.14, -0.16, 0.026)]
"""The x, z and radius of each."""


def with_top_half(bottom: Profile) -> Profile:
    """The drum is the same either way up."""
    return bottom + [(radius, HEIGHT - y) for radius, y in reversed(bottom)]


def around(radius: float, y: float, angle: float) -> Vector:
    """Angles start at +z, and go to the right as seen from outside."""
    return (radius * math.sin(angle), y, radius * math.cos(angle))


def profile_normals(profile: Profile) -> Profile:
    """Each is square to the line between its point's neighbours, so long walls stay flat."""
    normals = []
    for before, after in zip(profile[:1] + profile[:-1], profile[1:] + profile[-1:]):
        length = math.dist(before, after)
        normals.append(
            ((after[1] - before[1]) / length, (before[0] - after[0]) / length)
        )
    return normals


@dataclass
class LowMesh:
    """The lines of an OBJ file, in which a position, a UV and a normal share one index."""

    lines: list[str] = field(default_factory=lambda: ["o barrel"])
    corners: int = 0

    def corner(self, position: Vector, uv: tuple[float, float], normal: Vector) -> int:
        for keyword, numbers in (("v", position), ("vt", uv), ("vn", normal)):
            self.lines.append(
                " ".join(
                    [keyword, *(f"{round(number, 5) + 0:g}" for number in numbers)]
                )
            )
        self.corners += 1
        return self.corners

    def face(self, *corners: int) -> None:
        self.lines.append(
            " ".join(["f", *(f"{corner}/{corner}/{corner}" for corner in corners)])
        )


def add_wall(mesh: LowMesh) -> None:
    """One island across the bottom of the map, with its seam at the back."""
    hoop = HEIGHT / 2 - HOOP
    rim = [
        (LID_RADIUS, LID_DEPTH),
        (0.280, 0.003),
        (0.287, 0.0),
        (0.295, 0.004),
        (0.295, 0.017),
        (RADIUS, 0.026),
    ]
    swell = [
        (RADIUS, hoop - 0.022),
        (0.297, hoop - 0.006),
        (0.297, hoop + 0.006),
        (RADIUS, hoop + 0.022),
    ]
    profile = with_top_half(rim + swell)
    lengths = [0.0, *accumulate(math.dist(a, b) for a, b in pairwise(profile))]

    rings = []
    for (radius, y), (outward, upward), length in zip(
        profile, profile_normals(profile), lengths
    ):
        ring = []
        for side in range(LOW_SIDES + 1):
            angle = math.tau * (side / LOW_SIDES - 0.5)
            uv = (0.01 + 0.98 * side / LOW_SIDES, 0.01 + 0.56 * length / lengths[-1])
            ring.append(
                mesh.corner(
                    around(radius, y, angle), uv, around(outward, upward, angle)
                )
            )
        rings.append(ring)
    for below, above in pairwise(rings):
        for side in range(LOW_SIDES):
            mesh.face(below[side], below[side + 1], above[side + 1], above[side])


def add_lid(mesh: LowMesh, y: float, facing: int, u: float) -> None:
    """A disc that faces up or down, whose island is centred on `u`."""
    normal = (0.0, float(facing), 0.0)
    centre = mesh.corner((0.0, y, 0.0), (u, 0.785), normal)
    ring = []
    for side in range(LOW_SIDES):
        x, _, z = around(1.0, y, facing * math.tau * side / LOW_SIDES)
        ring.append(
            mesh.corner(
                (LID_RADIUS * x, y, LID_RADIUS * z),
                (u + 0.2 * x, 0.785 - 0.2 * z * facing),
                normal,
            )
        )
    for corner, following in pairwise(ring + ring[:1]):
        mesh.face(centre, corner, following)


@dataclass
class HighMesh:
    """Quads, whose corners have a position and a normal."""

    points: list[Vector] = field(default_factory=list)
    normals: list[Vector] = field(default_factory=list)
    quads: list[tuple[int, int, int, int]] = field(default_factory=list)

    def turn(
        self, profile: Profile, sides: int, x: float = 0.0, z: float = 0.0
    ) -> None:
        """Adds the profile as a lathe would cut it, about an upright axis."""
        first = len(self.points)
        for (radius, y), (outward, upward) in zip(profile, profile_normals(profile)):
            for side in range(sides):
                angle = math.tau * side / sides
                point = around(radius, y, angle)
                self.points.append((point[0] + x, y, point[2] + z))
                self.normals.append(around(outward, upward, angle))
        for start in range(first, len(self.points) - sides, sides):
            for side in range(sides):
                here = start + side
                beside = start + (side + 1) % sides
                self.quads.append((here, beside, beside + sides, here + sides))

    def dent(self, angle: float, y: float, width: float, depth: float) -> None:
        """Pushes a Gaussian hollow into the wall, and tilts the normals by its slope."""
        centre = around(RADIUS, y, angle)
        outward = around(1.0, 0.0, angle)
        for index, (point, normal) in enumerate(zip(self.points, self.normals)):
            sunk = depth * math.exp(-((math.dist(point, centre) / width) ** 2))
            px, py, pz = (own - sunk * out for own, out in zip(point, outward))
            nx, ny, nz = (
                n - 2 * sunk * (own - middle) / width**2
                for n, own, middle in zip(normal, point, centre)
            )
            length = math.hypot(nx, ny, nz)
            self.points[index] = (px, py, pz)
            self.normals[index] = (nx / length, ny / length, nz / length)

    def to_ply(self) -> bytes:
        header = [
            "ply",
            "format binary_little_endian 1.0",
            f"element vertex {len(self.points)}",
        ]
        header += [
            f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")
        ]
        header += [
            f"element face {len(self.quads)}",
            "property list uchar ushort vertex_indices",
            "end_header",
            "",
        ]
        vertices = (
            struct.pack("<6f", *point, *normal)
            for point, normal in zip(self.points, self.normals)
        )
        faces = (struct.pack("<B4H", 4, *quad) for quad in self.quads)
        return b"".join(["\n".join(header).encode(), *vertices, *faces])


def swelling(distance: float, half_width: float) -> float:
    """A smooth bump, from 1 in its middle to 0 at its half width."""
    return 0.5 + 0.5 * math.cos(math.pi * min(abs(distance) / half_width, 1.0))


def high_profile() -> Profile:
    """A lid with a pressed ring, a rolled rim, and a wall with three ribs and a hoop."""
    radii = [0.0, 0.08, *(0.09 + 0.005 * step for step in range(7)), 0.13, 0.268]
    lid = [
        (radius, LID_DEPTH - 0.003 * swelling(radius - 0.105, 0.015))
        for radius in radii
    ]
    lid += [(0.275, LID_DEPTH), (0.278, 0.017), (0.2785, 0.012)]
    turns = (math.radians(degrees) for degrees in range(-170, 71, 30))
    rim = [
        (0.2875 + 0.0085 * math.cos(turn), 0.0095 + 0.0095 * math.sin(turn))
        for turn in turns
    ]
    rim += [(0.2868, 0.0205), (RADIUS, 0.024), (RADIUS, 0.034)]

    hoop = HEIGHT / 2 - HOOP
    ribs = [0.08, 0.116, 0.152]
    heights = [
        0.05,
        *(0.062 + 0.006 * step for step in range(19)),
        0.19,
        0.21,
        0.23,
        0.25,
    ]
    heights += [hoop + 0.004 * step for step in range(-7, 8)] + [
        0.335,
        0.36,
        0.39,
        0.425,
    ]
    wall = []
    for y in heights:
        rise = 0.012 * swelling(y - hoop, 0.024) + sum(
            0.0028 * swelling(y - rib, 0.012) for rib in ribs
        )
        wall.append((RADIUS + rise, y))
    return with_top_half(lid + rim + wall)


def add_bung(mesh: HighMesh, x: float, z: float, radius: float) -> None:
    """A collar, a groove, and a plug with a socket. Its radii are shares of the whole, and its heights millimetres."""
    steps = [
        (1.0, -1),
        (0.96, 2),
        (0.9, 3),
        (0.82, 3),
        (0.78, 4),
        (0.76, 9),
        (0.72, 11),
        (0.64, 11),
        (0.6, 9),
    ]
    steps += [
        (0.57, 4),
        (0.53, 8),
        (0.49, 9),
        (0.34, 9),
        (0.3, 8),
        (0.26, 2),
        (0.2, 1),
        (0.0, 1),
    ]
    mesh.turn(
        [(radius * share, HEIGHT - LID_DEPTH + rise / 1000) for share, rise in steps],
        32,
        x,
        z,
    )


def main() -> None:
    folder = Path(__file__).parent

    low = LowMesh()
    add_wall(low)
    add_lid(low, HEIGHT - LID_DEPTH, facing=1, u=0.25)
    add_lid(low, LID_DEPTH, facing=-1, u=0.75)
    (folder / "barrel.obj").write_text("\n".join(low.lines) + "\n")

    high = HighMesh()
    high.turn(high_profile(), HIGH_SIDES)
    for dent in DENTS:
        high.dent(*dent)
    for bung in BUNGS:
        add_bung(high, *bung)
    (folder / "barrel_high.ply").write_bytes(high.to_ply())


if __name__ == "__main__":
    main()
