"""A compiler for procedural texture graphs. Start with `Session`."""

from . import _native
from ._diagnostics import Diagnostic, Error, GraphWarning
from ._document import Document
from ._options import Mesh, Options, Picture
from ._resolver import Answer, Claim, Refusal, Resolver
from ._session import Graph, Preview, Session

__version__ = _native.VERSION

SCHEMA = _native.SCHEMA
"""The JSON Schema of graphs, edits, and all that `Session.call` takes and gives."""

__all__ = [
    "SCHEMA",
    "Answer",
    "Claim",
    "Diagnostic",
    "Document",
    "Error",
    "Graph",
    "GraphWarning",
    "Mesh",
    "Options",
    "Picture",
    "Preview",
    "Refusal",
    "Resolver",
    "Session",
]
