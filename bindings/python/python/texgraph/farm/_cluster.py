"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def connect(address: str | None, workers: int | None) -> Iterator[None]:
    with ExitStack() as stack:
        if address is None:
            stack.enter_context(private_environment())
        # Ray reads its variables as it is imported.
        import ray

        stack.callback(ray.shutdown)
        if address is None:
            ray.init("local", num_cpus=workers, include_dashboard=False, logging_level=logging.ERROR)
        else:
            ray.init(address, logging_level=logging.ERROR)
        yield


@contextmanager
def private_environment() -> Iterator[None]:
    """While this holds, a cluster that is started listens on loopback and calls nobody."""
    before = os.environ.copy()
    with tempfile.TemporaryDirectory() as home:
        # Even with its statistics off, Ray asks the clouds' metadata addresses which of them it is
        # in, unless the home folder has this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(
            HOME=home,
            USERPROFILE=home,
            PYTHONUSERBASE=site.getuserbase(),
            RAY_USAGE_STATS_ENABLED="0",
            # On every system, this makes the node's address 127.0.0.1.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)
