"""A plugin for reviews may be called stability, as the example is, beside the built-in one for monitoring."""

import tomllib

import pytest

from reportgen.files.starter import starter_config
from reportgen.host.config import load_config
from reportgen.host.discovery import select

SOURCE = """
from reportgen import Plugin, Section, hookimpl

class Stability(Plugin):
    resamples: int = 1

    @hookimpl
    def section(self, ctx):
        return Section("Steady.")
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "acme_stability.py").write_text(SOURCE)
    info = tmp_path / "acme_stability-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-stability\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[reportgen]\nstability = acme_stability:Stability\n")
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("choices", [None, ["stability"], ["stability", ...]])
def test_each_serves_its_own_kind_with_its_own_options(choices):
    config = load_config({"report": {"sections": ["data", "stability"]}, "plugins": {"stability": {"resamples": 5}}})
    chosen = {
        kind: [(entry.origin, entry.options) for entry in select(choices, config, kind) if entry.name == "stability"]
        for kind in ("review", "monitoring")
    }
    assert chosen == {"review": [("acme-stability", {"resamples": 5})], "monitoring": [("reportgen", {})]}
    assert "outlook" in [entry.name for entry in select(None, config, "monitoring")]


def test_the_list_and_the_starter_take_them_in_their_stride(command):
    assert "Uninstall" not in command("plugins")[1]
    lines = [line.removeprefix("# ") for line in starter_config().partition("# [plugins.")[2].splitlines()[1:]]
    assert tomllib.loads("\n".join(lines))["plugins"]["stability"]["resamples"] == 1
