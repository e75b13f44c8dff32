"""Between Python's values and JSON."""

import dataclasses
import json
import os
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

Json = dict[str, Any]
Path = str | os.PathLike[str]

T = TypeVar("T")


def dumps(value: object) -> str:
    """Also takes paths, any mapping, and NumPy's numbers and arrays."""
    return json.dumps(value, default=_plain, allow_nan=False)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"texgraph cannot use a {type(value).__name__} here")


def load(dataclass: type[T], fields: Json) -> T:
    """Makes a dataclass from an object, which may have more fields."""
    assert dataclasses.is_dataclass(dataclass)
    return dataclass(**{field.name: fields[field.name] for field in dataclasses.fields(dataclass)})
