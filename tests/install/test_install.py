import os
import shutil
import subprocess
import zipfile

import pytest
from pypdf import PdfReader

from tests.host.guide import examples

pytestmark = pytest.mark.long

BUILT_IN = {"performance", "importance", "dependence", "interactions", "waterfall", "confidence", "leakage", "data"}
# WeasyPrint opens Pango through cffi, which raises OSError for a library that is not there.
WITHOUT_PANGO = """
import cffi
dlopen = cffi.FFI.dlopen
cffi.FFI.dlopen = lambda self, name, *flags: dlopen(self, name.replace("pango", "absent"), *flags)
"""


def test_the_wheel_holds_three_packages_with_their_types_and_the_licence(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {
        "reportgen",
        "reportgen_plugins",
        "reportgen_templates",
    }
    assert {"reportgen/py.typed", "reportgen_plugins/py.typed"} <= names
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


@pytest.mark.parametrize("way", ["from_wheel", "from_git"])
def test_a_clean_install_with_no_extras_writes_html_and_pdf(request, work, way):
    environment = request.getfixturevalue(way)
    installed = environment.call("pip", "list", cwd=work).lower().split()
    assert not {"xgboost", "xgboost-cpu", "lightgbm", "catboost", "dask", "polars", "pytest"} & set(installed)
    sections = environment.report(work, "--strict", "-o", "out.html", "-o", "out.pdf")
    assert {name for name, section in sections.items() if section["status"] == "ok"} >= BUILT_IN
    assert "<svg" in (work / "out.html").read_text()
    assert "Findings" in PdfReader(work / "out.pdf").pages[0].extract_text()


def test_without_pango_html_works_and_a_pdf_names_the_cure(from_wheel, work):
    (work / "sitecustomize.py").write_text(WITHOUT_PANGO)
    from_wheel.report(work, "--plugin", "importance", "-o", "out.html", PYTHONPATH=str(work))
    assert "area" in (work / "out.html").read_text()
    arguments = ["run", "rows.csv", "--target", "price", "-o", "out.pdf"]
    printed = from_wheel.call("reportgen", *arguments, cwd=work, status=2, PYTHONPATH=str(work))
    assert "libpango-1.0-0" in printed
    assert "Traceback" not in printed


def test_html_works_where_the_install_and_the_home_folder_are_read_only(from_wheel, work):
    (package,) = from_wheel.folder.glob("lib/*/site-packages/reportgen")
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)
    # Root writes anywhere until it gives up this capability.
    launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], str(from_wheel.folder))
    subprocess.run(["chmod", "-R", "a-w", from_wheel.folder], check=True)
    try:
        attempt = f"open({str(package / 'probe')!r}, 'w')"
        assert "PermissionError" in from_wheel.call("python", "-c", attempt, cwd=work, launcher=launcher, status=1)
        sections = from_wheel.report(work, "--plugin", "importance", "-o", "out.html", launcher=launcher, **homes)
    finally:
        subprocess.run(["chmod", "-R", "u+w", from_wheel.folder], check=True)
    assert sections["importance"]["tables"]["permutation"][0]["feature"] == "area"
    assert "area" in (work / "out.html").read_text()
    assert not list(package.rglob("__pycache__"))


def test_the_scaffold_installs_passes_its_tests_and_is_in_the_next_report(author, work):
    author.call("reportgen", "new-plugin", "my-check", cwd=work)
    author.install(work / "reportgen-my-check")
    assert "2 passed" in author.call("pytest", cwd=work / "reportgen-my-check")
    assert "my-check  (reportgen-my-check 0.1.0)" in author.call("reportgen", "plugins", cwd=work)
    assert author.report(work)["my-check"]["figures"]["leading"]["data"][0]["feature"] == "area"


def test_the_example_plugin_installs_with_its_template(author, source, work):
    folder = source / "examples/reportgen-stability"
    author.install(folder)
    author.call("pytest", cwd=folder)
    assert author.report(work, "--plugin", "stability", "-o", "out.html")["stability"]["status"] == "ok"
    assert "What was nudged" in (work / "out.html").read_text()


def test_plugins_pass_mypy_strict_and_a_mistake_does_not(author, source, work):
    author.call("reportgen", "new-plugin", "typed", cwd=work)
    (work / "guide.py").write_text(examples("plugins.md", "python")[0])
    plugins = ["guide.py", "reportgen-typed/src", source / "examples/reportgen-stability/src"]
    author.call("mypy", "--strict", *plugins, cwd=work)
    (work / "wrong.py").write_text("from guide import Missing\nMissing(limit='high')\nMissing(limt=0.1)")
    printed = author.call("mypy", "--strict", "wrong.py", cwd=work, status=1)
    assert "[arg-type]" in printed
    assert "[call-arg]" in printed
