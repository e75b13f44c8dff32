"""The record of finished seeds: one JSON object a line, added once a seed's files are in place."""

import json
from collections.abc import Mapping
from pathlib import Path

from .._json import Json
from ._job import digest


class Manifest:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: dict[int, Json] = {}
        for line in path.read_bytes().splitlines() if path.exists() else []:
            try:
                entry = json.loads(line)
                self._entries[int(entry["seed"])] = entry
            except (ValueError, KeyError, TypeError):
                continue  # A run that was killed may have left half a line.
        self.tidy()

    def is_finished(self, seed: int, job: str) -> bool:
        """Whether this job made the seed, and neither its files nor its further sources have changed."""
        entry = self._entries.get(seed, {})
        if entry.get("job") != job:
            return False
        expected = {**entry["files"], **entry["further_sources"]}
        return all(_holds(self.path.parent / name, sha256) for name, sha256 in expected.items())

    def add(self, seed: int, job: str, files: Mapping[str, bytes], further_sources: Mapping[str, bytes]) -> None:
        entry = {
            "seed": seed,
            "job": job,
            "files": digests(files),
            "further_sources": digests(further_sources),
        }
        self._entries[seed] = entry
        with self.path.open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def tidy(self) -> None:
        """Leaves one whole line for each seed, in order."""
        lines = [json.dumps(self._entries[seed]) + "\n" for seed in sorted(self._entries)]
        write_whole(self.path, "".join(lines).encode())


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: digest(contents) for name, contents in files.items()}


def write_whole(path: Path, contents: bytes) -> None:
    """Replaces a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.part")
    try:
        temporary.write_bytes(contents)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _holds(path: Path, sha256: str) -> bool:
    return path.is_file() and digest(path.read_bytes()) == sha256
