from tests.host.conftest import command

__all__ = ["command"]
