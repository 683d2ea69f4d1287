import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """An empty working folder, so that a test can name its files plainly."""
    monkeypatch.chdir(tmp_path)
