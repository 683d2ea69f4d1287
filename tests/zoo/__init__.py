"""A zoo of small fitted models, each built to catch one way of misreading a model.

`CASES[name]()` returns a `Case`, whose X values are exactly what a user would hand to `model.predict`, and
`ROUTES[name]` is the route that must explain it. Each builder's docstring names the trap.
"""

import pkgutil
from importlib import import_module

from tests.zoo.common import CASES, ROUTES, Case

for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")

__all__ = ["CASES", "ROUTES", "Case"]
