"""What is to be baked, and the part of the work that a worker does."""

import functools
import hashlib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import Error, Options, Session


@dataclass(frozen=True)
class Job:
    """Everything but the seed. Its paths are the driver's, and on a worker only name files in memory."""

    graph: Path
    name: str
    format: str | None
    preset: str | None
    options: Options
    libraries: list[Path]
    search_paths: list[Path]
    tokens: Path | None

    def session(self, files: Mapping[str, bytes] | None = None) -> Session:
        # Ray gives each task one core, and one seed's images are of little use to the next.
        return Session(
            libraries=self.libraries,
            search_paths=self.search_paths,
            tokens=self.tokens,
            files=files,
            threads=1,
            memory_cache=0,
        )

    def options_for(self, seed: int) -> Options:
        return {**self.options, "seed": seed}


@dataclass(frozen=True)
class Parcel:
    """A job and the files that it reads, which are in Ray's object store."""

    reference: Any


@dataclass(frozen=True)
class Outcome:
    """One seed's files by name, or why there are none."""

    files: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def bake(parcel: Parcel, seed: int) -> Outcome:
    """The task. It touches no disk, so it can be run again anywhere."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            job, session = _unpack(parcel)
            files = session.bake_to_bytes(
                job.graph,
                name=f"{job.name}_{seed}",
                format=job.format,
                preset=job.preset,
                **job.options_for(seed),
            )
        except Error as error:
            return Outcome(error=str(error))
    return Outcome(files, [str(warning.message) for warning in caught])


@functools.lru_cache(maxsize=2)
def _unpack(parcel: Parcel) -> tuple[Job, Session]:
    """A worker fetches the files once, and keeps its session for the seeds that follow."""
    import ray

    job, files = ray.get(parcel.reference)
    return job, job.session(files)
