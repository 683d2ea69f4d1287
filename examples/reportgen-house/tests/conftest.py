import pytest

SECTIONS = """performance importance dependence interactions waterfall confidence fairness segments extrapolation
robustness leakage data levers difference swaps causes broken-feed stability outlook"""


@pytest.fixture
def only():
    """A configuration with only these built-in sections, since `check_plugin` runs all before one that concludes."""
    return lambda *kept: {"plugins": {name: {"enabled": False} for name in SECTIONS.split() if name not in kept}}
