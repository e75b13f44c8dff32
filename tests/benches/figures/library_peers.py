"""Does one job with another library, and prints its figures as a JSON object.

library_peers.py STEP FOLDER     one of the outputs of `steps.ron`, from the PNG files in FOLDER
library_peers.py bc7 PNG DDS     compresses the PNG, and measures that and the DDS against it

`seconds` is the job alone, once its library is loaded and has done it before.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import cv2
import halide
import ispc_texcomp
import numpy
from PIL import Image

SIDE = 4096
OCTAVES = 6
BLUR_REACH = 6
Job = Callable[[], object]


def seconds(job: Job) -> float:
    job()
    times = []
    for _ in range(2):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)


def opencv_step(step: str, folder: Path) -> Job:
    def read(output: str) -> Any:
        return numpy.asarray(Image.open(folder / f"steps_{output}.png").convert("L"))

    noise = read("noise").astype(numpy.float32) / 255
    mask = read("mask")
    outside = 255 - mask
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (33, 33))
    jobs: dict[str, Job] = {
        "narrow": lambda: cv2.GaussianBlur(noise, (13, 13), 2),
        "wide": lambda: cv2.GaussianBlur(noise, (121, 121), 20),
        "distance": lambda: cv2.distanceTransform(
            outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE
        ),
        "regions": lambda: cv2.connectedComponents(mask, connectivity=4),
        "dilate": lambda: cv2.dilate(noise, disc),
    }
    return jobs[step]


def unsigned(value: int) -> Any:
    """A constant of 32 bits, which Halide's bindings take only as a signed one."""
    signed = int.from_bytes(value.to_bytes(4, "little"), "little", signed=True)
    return halide.reinterpret(halide.UInt(32), halide.Expr(signed))


def gradient_noise(x: Any, y: Any, period: int, seed: int) -> Any:
    """One octave that tiles, with a cheap hash."""
    across = (halide.f32(x) + 0.5) * (period / SIDE)
    down = (halide.f32(y) + 0.5) * (period / SIDE)
    within_x = across - halide.floor(across)
    within_y = down - halide.floor(down)

    def corner(right: int, below: int) -> Any:
        column = halide.u32((halide.i32(halide.floor(across)) + right) & (period - 1))
        row = halide.u32((halide.i32(halide.floor(down)) + below) & (period - 1))
        bits = (column * unsigned(0x9E3779B1) + row * unsigned(0x85EBCA77)) ^ unsigned(
            seed
        )
        bits = (bits ^ (bits >> 16)) * unsigned(0x7FEB352D)
        bits = (bits ^ (bits >> 15)) * unsigned(0x846CA68B)
        slope_x = halide.f32(halide.i32(bits & 0xFFFF)) / 32768 - 1
        slope_y = halide.f32(halide.i32(bits >> 16)) / 32768 - 1
        return slope_x * (within_x - right) + slope_y * (within_y - below)

    def fade(share: Any) -> Any:
        return share * share * share * (share * (share * 6 - 15) + 10)

    top = halide.lerp(corner(0, 0), corner(1, 0), fade(within_x))
    bottom = halide.lerp(corner(0, 1), corner(1, 1), fade(within_x))
    return halide.lerp(top, bottom, fade(within_y))


def halide_relief() -> Job:
    """Octaves of noise, a blur and a normal map, as one pipeline that is compiled beforehand."""
    x = halide.Var("x")
    y = halide.Var("y")
    channel = halide.Var("channel")

    clouds = halide.Func("clouds")
    clouds[x, y] = sum(gradient_noise(x, y, 8 << n, n) * 0.5**n for n in range(OCTAVES))

    weights = cv2.getGaussianKernel(2 * BLUR_REACH + 1, 2).ravel()
    taps = [
        (n - BLUR_REACH, halide.f32(float(weight))) for n, weight in enumerate(weights)
    ]
    smeared = halide.Func("smeared")
    smeared[x, y] = sum(clouds[x + offset, y] * weight for offset, weight in taps)
    soft = halide.Func("soft")
    soft[x, y] = sum(smeared[x, y + offset] * weight for offset, weight in taps)

    depth = halide.f32(0.025 * SIDE)
    tilt_x = (soft[x - 1, y] - soft[x + 1, y]) * depth
    tilt_y = (soft[x, y + 1] - soft[x, y - 1]) * depth
    scale = 0.5 / halide.sqrt(tilt_x * tilt_x + tilt_y * tilt_y + 1)
    normal = halide.Func("normal")
    normal[x, y, channel] = (
        halide.mux(channel, [tilt_x, tilt_y, halide.f32(1)]) * scale + 0.5
    )

    # Each thread takes strips of rows, down which the two halves of the blur slide.
    strip = halide.Var("strip")
    row = halide.Var("row")
    normal.bound(channel, 0, 3).reorder(channel, x, y).unroll(channel).vectorize(x, 16)
    normal.split(y, strip, row, 256).parallel(strip)
    clouds.compute_at(smeared, y).vectorize(x, 16)
    for stage in (smeared, soft):
        stage.store_at(normal, strip).compute_at(normal, row).vectorize(x, 16)
    normal.compile_jit()
    return lambda: normal.realize([SIDE, SIDE, 3])


def decibels(source: Image.Image, decoded: Image.Image) -> float:
    """The peak signal-to-noise ratio of red, green and blue."""
    wanted = numpy.asarray(source.convert("RGB"), numpy.float64)
    got = numpy.asarray(decoded.convert("RGB"), numpy.float64)
    return float(10 * numpy.log10(255**2 / numpy.mean((wanted - got) ** 2)))


def ispc_bc7(png: str, dds: str) -> dict[str, float]:
    source = Image.open(png).convert("RGBA")
    texels = source.tobytes()
    surface = ispc_texcomp.RGBASurface(texels, *source.size)
    settings = ispc_texcomp.BC7EncSettings.from_profile("veryfast")

    def compress() -> Any:
        return ispc_texcomp.compress_blocks_bc7(surface, settings)

    return {
        "seconds": seconds(compress),
        "their_psnr": decibels(
            source, Image.frombytes("RGBA", source.size, compress(), "bcn", 7)
        ),
        "our_psnr": decibels(source, Image.open(dds)),
    }


def main(job: str, *paths: str) -> None:
    if job == "bc7":
        figures = ispc_bc7(*paths)
    elif job == "relief":
        figures = {"seconds": seconds(halide_relief())}
    else:
        figures = {"seconds": seconds(opencv_step(job, Path(paths[0])))}
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
