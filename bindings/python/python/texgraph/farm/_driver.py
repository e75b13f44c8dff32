"""The one process that touches the disk: it sends out what the graph reads, and writes what returns.

It learns what the graph reads by compiling the first seed. Another seed may pick another picture.
That seed then fails on its worker, is compiled here, and goes out again with its further sources.
"""

import sys
import warnings
from collections import deque
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from .. import Error, Options, __version__
from .._diagnostics import bad_request
from .._json import dumps
from ._job import Job, Outcome, Parcel, bake, digest
from ._manifest import Manifest, digests, write_whole

TASKS_PER_CORE = 4
"""Enough to keep every core busy and to make a cluster grow, while few results wait in memory."""
RETRIES = 10
"""How often Ray runs a task again after losing its worker."""


@dataclass(frozen=True)
class Task:
    seed: int
    further_sources: dict[str, bytes]


class Driver:
    def __init__(self, job: Job, seeds: range, folder: Path) -> None:
        self._job = job
        self._folder = folder
        self._session = job.session()
        self._sources = self._read_sources(seeds[0], known={})
        self._try_export(seeds[0])
        self._digest = digest(dumps([__version__, asdict(job), digests(self._sources)]).encode())
        self._manifest = Manifest(folder / f"{job.name}.manifest.jsonl")
        self._warnings: set[str] = set()
        self._parcels: dict[tuple[str, ...], Parcel] = {}

        self.seeds_left = [one for one in seeds if not self._manifest.is_finished(one, self._digest)]
        self.skipped_count = len(seeds) - len(self.seeds_left)
        self.baked_count = 0
        self.failed_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._manifest.tidy()

    def summary(self) -> str:
        counts = f"baked {self.baked_count}, skipped {self.skipped_count}, failed {self.failed_count}"
        return f"{counts}; see {self._manifest.path}"

    def run(self) -> None:
        import ray
        from tqdm import tqdm

        remote = ray.remote(num_cpus=1, max_retries=RETRIES)(bake)
        waiting = deque(Task(seed, {}) for seed in self.seeds_left)
        running: dict[Any, Task] = {}
        total = self.skipped_count + len(waiting)
        with tqdm(total=total, initial=self.skipped_count, unit="seed") as self._bar:
            while waiting or running:
                cores = max(1, ray.cluster_resources().get("CPU", 0))
                while waiting and len(running) < TASKS_PER_CORE * cores:
                    task = waiting.popleft()
                    running[remote.remote(self._parcel(task), task.seed)] = task

                ray.wait(list(running))
                ended, _ = ray.wait(list(running), num_returns=len(running), timeout=0)
                for reference in ended:
                    try:
                        outcome = ray.get(reference)
                    except ray.exceptions.RayError as error:
                        outcome = Outcome(error=str(error))
                    if again := self._settle(running.pop(reference), outcome):
                        waiting.appendleft(again)

    def _try_export(self, seed: int) -> None:
        """Bakes a tiny image, so that a format or a preset that cannot work fails once, and here."""
        job = self._job
        options: Options = {**job.options_for(seed), "size": (4, 4)}
        with warnings.catch_warnings(action="ignore"):
            self._session.bake_to_bytes(job.graph, format=job.format, preset=job.preset, **options)
        self._session.files_read()

    def _parcel(self, task: Task) -> Parcel:
        import ray

        key = tuple(digests(task.further_sources).values()) + tuple(task.further_sources)
        if key not in self._parcels:
            self._parcels[key] = Parcel(ray.put((self._job, self._sources | task.further_sources)))
        return self._parcels[key]

    def _settle(self, task: Task, outcome: Outcome) -> Task | None:
        """Writes or reports what a task came to, or else gives the task to run in its place."""
        cause = outcome.error
        if cause is not None and not task.further_sources:
            try:
                if further_sources := self._read_sources(task.seed, known=self._sources):
                    return Task(task.seed, further_sources)
            except Error as error:
                cause = str(error)

        if cause is None:
            self._write(task, outcome)
            self.baked_count += 1
        else:
            self._bar.write(f"error: seed {task.seed}: {cause}", sys.stderr)
            self.failed_count += 1
        self._bar.update()
        return None

    def _write(self, task: Task, outcome: Outcome) -> None:
        sources = {Path(path).resolve() for path in self._sources | task.further_sources}
        for name in outcome.files:
            if (self._folder / name).resolve() in sources:
                raise bad_request(f"`{name}` would replace a file that the graph reads")

        files = dict(outcome.files)
        for name, contents in outcome.files.items():
            path = self._folder / name
            # People tune Godot's materials, so a bake leaves those that exist.
            if path.suffix == ".tres" and path.exists():
                files[name] = path.read_bytes()
            else:
                write_whole(path, contents)
        self._manifest.add(task.seed, self._digest, files, task.further_sources)

        for warning in outcome.warnings:
            if warning not in self._warnings:
                self._warnings.add(warning)
                self._bar.write(f"warning: seed {task.seed}: {warning}", sys.stderr)

    def _read_sources(self, seed: int, known: dict[str, bytes]) -> dict[str, bytes]:
        """The files that a seed reads, other than those known. It raises if the seed has errors."""
        diagnostics = self._session.check(self._job.graph, **self._job.options_for(seed))
        paths = self._session.files_read()
        if any(diagnostic.severity == "error" for diagnostic in diagnostics):
            raise Error(diagnostics)
        return {path: Path(path).read_bytes() for path in paths if path not in known}
