"""CatBoost."""

from typing import Any

from reportgen.models.readers.parts import Reading
from reportgen.models.tree_model import Unreadable


def read(model: Any, data: Any) -> Reading:
    raise Unreadable("CatBoost's trees are not read yet.")
