"""Any fitted model behind one calling convention, and its trees in one form where it has them."""

from reportgen.data.frames import as_frame
from reportgen.models.description import Description
from reportgen.models.digest import fingerprint
from reportgen.models.expectations import schema
from reportgen.models.model import Model
from reportgen.models.reading import read_trees
from reportgen.models.schema import Expected, Schema
from reportgen.models.tree_model import Link, TreeModel, Unreadable

__all__ = [
    "Description",
    "Expected",
    "Link",
    "Model",
    "Schema",
    "TreeModel",
    "Unreadable",
    "as_frame",
    "fingerprint",
    "read_trees",
    "schema",
]
