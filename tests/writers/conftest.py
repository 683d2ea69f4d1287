from tests.record.conftest import browser, visit

__all__ = ["browser", "visit"]
