"""The options of one compilation, and arrays as pictures."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Required, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._diagnostics import bad_request
from ._json import Json


class Mesh(TypedDict, total=False):
    """The meshes that mesh maps are baked from, and how."""

    low: Required[str | os.PathLike[str]]
    high: str | os.PathLike[str] | None
    cage: str | os.PathLike[str] | None
    reach: float | None
    match_names: bool
    rays: int | None
    padding: int | None
    material: str | None
    tile: int | None


class Options(TypedDict, total=False):
    """What a graph is compiled for. By default each is the graph's own."""

    size: int | tuple[int, int] | None
    """The longer side, or the width and the height."""
    seed: int | None
    time: float
    variant: str | None
    """One of the graph's own sets of values, which `inputs` win over."""
    inputs: Mapping[str, Any]
    """By input or `meshmap:` name: a value, or a picture as an array, a `Path` or a file's bytes."""
    typed: Mapping[str, str]
    """Inputs as text, as after the command line's `--set`."""
    mesh: Mesh | None
    """What feeds every `source/mesh_map` that `inputs` has no picture for."""
    outputs: Sequence[str]
    materials: Sequence[str]
    tile: int | None
    supersample: int | None
    frames: int | None
    sheet: tuple[int, int] | None
    """The columns and the rows that a bake lays its frames out in."""


@dataclass(frozen=True)
class Picture:
    """An array whose colours are said to be linear, or sRGB.

    Without this, `uint8` and `uint16` arrays are sRGB and all others are linear.
    """

    array: ArrayLike
    linear: bool | None = None


def encode(options: Options) -> tuple[Json, list[bytes]]:
    """The options as JSON, and the buffers of their pictures."""
    inputs: Json = {}
    pictures: Json = {}
    buffers: list[bytes] = []
    for name, value in options.get("inputs", {}).items():
        if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
            array = np.asarray(value)
            value = Picture(array) if array.ndim >= 2 else array

        if isinstance(value, Picture):
            pictures[name] = {"texels": _attach_texels(name, value, buffers)}
        elif isinstance(value, bytes | bytearray):
            pictures[name] = {"encoded": len(buffers)}
            buffers.append(bytes(value))
        elif isinstance(value, os.PathLike):
            pictures[name] = {"file": value}
        else:
            inputs[name] = value
    return {**options, "inputs": inputs, "pictures": pictures}, buffers


def _attach_texels(name: str, picture: Picture, buffers: list[bytes]) -> Json:
    array = np.asarray(picture.array)
    if array.ndim not in (2, 3) or array.dtype.kind not in "biuf":
        raise bad_request(
            f"`{name}` takes real numbers as [height, width] or [height, width, channels], "
            f"not {array.dtype} as {list(array.shape)}"
        )
    sample, dtype = {"uint8": ("u8", "=u1"), "uint16": ("u16", "=u2")}.get(array.dtype.name, ("f32", "=f4"))
    height, width, channels = np.atleast_3d(array).shape
    buffers.append(array.astype(dtype, copy=False).tobytes(order="C"))
    return {
        "buffer": len(buffers) - 1,
        "size": [width, height],
        "channels": channels,
        "type": sample,
        "linear": picture.linear,
    }
