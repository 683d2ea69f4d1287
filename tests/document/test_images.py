"""Other people's pictures keep their size and look in every format, and an SVG stays a picture."""

import base64
import hashlib
import io
import re
import zipfile
from xml.etree import ElementTree

import docx
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure as Canvas
from PIL import Image as Raster
from pypdf import PdfReader
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor

import reportgen
from reportgen import Figure, Finding, Image, Section
from reportgen.document.images.svg import inert_svg
from reportgen.host.pyplot import closing_new_figures
from reportgen.writers.html import to_html
from reportgen.writers.raster import image_to_png
from tests.document.released import study
from tests.host.guide import examples
from tests.host.plugins import plugin

SQUARE = '<rect width="96" height="48" fill="blue"/>'


def svg(body=SQUARE, size='width="96" height="48"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {size}>{body}</svg>".encode()


def png(width=192, height=96, **options):
    Raster.new("RGB", (width, height), "red").save(out := io.BytesIO(), "png", **options)
    return out.getvalue()


def embedded(content, kind):
    return f'<image width="96" height="48" href="data:image/{kind};base64,{base64.b64encode(content).decode()}"/>'


def explain(*blocks, findings=()):
    own = plugin("Own", lambda ctx: Section("Answer.", blocks, findings))
    return reportgen.explain(*study()[0], plugins=[own], strict=True)


def stored(*blocks):
    return explain(*blocks).to_dict()["sections"][0]["blocks"]


def chart():
    canvas = Canvas((3, 2))
    canvas.add_subplot().plot([1, 3, 2])
    canvas.text(1.5, 0.5, "Beyond the frame")
    return canvas


def test_a_picture_is_whole_in_each_format_and_its_path_in_none(tmp_path):
    (path := tmp_path / "secret-folder.png").write_bytes(png())
    blocks = [Image("red", path, "All red", caption="Red", note="Plain."), Image("line", chart(), "A line")]
    path.unlink()
    report = explain(*blocks)
    red, line = report.to_dict()["sections"][0]["blocks"]
    assert (red["sha256"], red["width"], red["height"]) == (hashlib.sha256(png()).hexdigest(), 2, 1)
    assert line["width"] > 4.5  # it takes in the text beyond the frame
    assert "secret" not in str(report.to_dict()) + report.to_html()
    assert f'{base64.b64encode(png()).decode()}" alt="All red"' in report.to_html()

    word = report.save(tmp_path / "r.docx")
    assert docx.Document(word).inline_shapes[0].width.inches == 2
    assert zipfile.ZipFile(word).read("word/media/image1.png") == png()
    assert "![All red](r_files/own-red.png)" in report.save(tmp_path / "r.md").read_text("utf-8")
    beside = (tmp_path / "r_files" / "own-line.svg").read_bytes()
    assert hashlib.sha256(beside).hexdigest() == line["sha256"]
    assert b">Beyond the frame<" in beside
    explain(blocks[1]).save(tmp_path / "r.md")
    assert not (tmp_path / "r_files" / "own-red.png").exists()


@pytest.mark.parametrize(
    ("source", "inches"),
    [
        (png(600, 300, dpi=(300, 300)), 2),
        (png(dpi=(10, 10)), 2),
        (png(96, 9600), 0.075),
        (svg(size='width="144pt" height="1in"'), 2),
        (svg(size='width="100%" viewBox="-5 -5 288 96"'), 3),
        (svg(size='height="2.54cm" viewBox="0,0,4,1"'), 4),
    ],
    ids=range(6),
)
def test_it_is_never_blown_up_nor_taller_than_a_page(source, inches):
    (width,) = re.findall(r'<img style="width: ([\d.]+)in"', explain(Image("one", source, "One")).to_html())
    assert float(width) == pytest.approx(inches)


def test_a_figure_is_left_as_it_was_and_gives_the_same_bytes_each_time():
    canvas = chart()
    with plt.rc_context({"savefig.transparent": True, "svg.image_inline": False}):
        first = Image("first", canvas, "A line")
    second = Image("second", canvas, "A line")
    assert (tuple(canvas.get_size_inches()), canvas.dpi) == ((3, 2), 100)
    canvas.clear()
    assert len({block["sha256"] for block in stored(first, second)}) == 1


def test_only_the_figures_that_a_plugin_opens_are_closed():
    own, other = plt.figure(), plt.figure()
    plt.figure(own)
    with closing_new_figures():
        new = plt.figure()
    assert [plt.fignum_exists(one.number) for one in (own, other, new)] == [True, True, False]
    assert plt.gcf() is own
    plt.close(own)
    plt.close(other)


@pytest.mark.parametrize(
    "part",
    [
        "<script>outside()</script>",
        '<g onload="outside()" ONCLICK="outside()" xml:base="outside"/>',
        '<a href="javascript:outside()"><circle r="1"/></a>',
        '<set attributeName="href" to="outside"/>',
        '<foreignObject><iframe xmlns="http://www.w3.org/1999/xhtml" src="outside"/></foreignObject>',
        '<image href="outside.png"/><image xlink:href="file:///outside.png"/><image href="#outside"/>',
        '<use href="outside.svg#a"/><filter><feImage href="outside.png"/></filter>',
        '<style>@import "outside.css"; @font-face { src: url(outside) } g { fill: u\\72l(outside) }</style>',
        "<style>g { mask: image-set('outside' 1x); g { fill: url( 'outside' ) } }</style>",
        '<g style="fill: URL(outside#a)" filter="url(outside.svg#a)" cursor="\\75rl(outside)"/>',
        '<!-- outside --><?xml-stylesheet href="outside.css"?><metadata>outside</metadata>',
        embedded(svg('<image href="outside.png"/>'), "png"),
        embedded(svg(SQUARE + '<image href="outside.png"/>'), "svg+xml"),
    ],
    ids=range(13),
)
def test_an_svg_keeps_its_drawing_and_nothing_that_runs_or_fetches(part):
    content, *_ = inert_svg(svg(SQUARE + part))
    within = b"".join(map(base64.b64decode, re.findall(rb'base64,([^"]*)', content)))
    assert b"outside" not in content + within
    assert ElementTree.fromstring(content)[0].attrib == {"width": "96", "height": "48", "fill": "blue"}


def test_what_stands_alone_is_drawn_as_it_was():
    given = svg(
        '<style>.a { fill: url("#g"); stroke: rgb(0, 9, 0) }</style>'
        '<linearGradient id="g"><stop stop-color="gold"/><stop offset="1" stop-color="teal"/></linearGradient>'
        f'<g transform="scale(0.5)">{embedded(png(), "png")}</g><circle id="c" class="a" cx="60" cy="9" r="9"/>'
        '<use xlink:href="#c" x="20"/><text y="44">a <a href="https://example.org">link</a> &amp; more</text>'
    )
    assert image_to_png(inert_svg(given)[0], 1) == image_to_png(given, 1)
    report = explain(Image("effects", given, "One"), Image("plain", svg(), "Two"))
    kinds = [re.findall('in" src="data:image/(...)', to_html(report._document, for_print=one)) for one in (False, True)]
    assert kinds == [["svg", "svg"], ["png", "svg"]]


def test_word_draws_no_file_that_a_picture_or_a_logo_names(tmp_path):
    (tmp_path / "red.png").write_bytes(png())
    (logo := tmp_path / "logo.svg").write_bytes(
        svg(f'{SQUARE}<image width="96" height="48" href="{tmp_path}/red.png"/>')
    )
    own = plugin("Own", lambda ctx: Section("Answer.", [Image("one", logo, "One")]))
    report = reportgen.explain(*study()[0], plugins=[own], config={"report": {"logo": logo}})
    word = zipfile.ZipFile(report.save(tmp_path / "r.docx"))
    pictures = [Raster.open(word.open(name)).convert("RGB") for name in word.namelist() if name.endswith(".png")]
    assert [picture.getpixel((50, 50)) for picture in pictures] == [(0, 0, 255)] * 2


USED_TENFOLD = '<g id="u0"/>' + "".join(f'<g id="u{n + 1}">' + f'<use href="#u{n}"/>' * 10 + "</g>" for n in range(7))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "is empty"),
        (b"\xff\xd8\xff\xe0", "neither a PNG nor an SVG"),
        (png()[:60], "damaged PNG"),
        (b"<html/>", "not an SVG"),
        (svg()[:-3], "not a well-formed SVG"),
        (b'<!DOCTYPE svg [<!ENTITY e SYSTEM "outside.txt">]>' + svg("<text>&e;</text>"), "stands alone"),
        (svg(size=""), "no size"),
        (svg("<script>draw()</script>"), "draws nothing"),
        (svg(SQUARE + '<g id="a"><use href="#a"/></g>'), "within itself"),
        (svg(SQUARE + USED_TENFOLD), "draws over"),
        ("absent.png", "absent.png is no file"),
        ("https://example.org/a.png", "fetches nothing"),
        (svg().decode(), "as bytes"),
        (Canvas(), "empty figure"),
        (chart().axes[0], "Give its `figure`"),
        (np.zeros((2, 2)), "type ndarray"),
    ],
    ids=range(16),
)
def test_a_bad_source_is_refused_with_its_cause(source, cause):
    with pytest.raises((TypeError, ValueError), match=f"The image one .*{cause}"):
        Image("one", source, "One")


def test_it_needs_alt_text_and_a_name_of_its_own():
    with pytest.raises(ValueError, match="needs alt text"):
        Image("one", png(), " ")
    with pytest.raises(ValueError, match="2 are called one"):
        Section("Answer.", [Image("one", png(), "One"), Figure("one", [], print, "One")])


@pytest.mark.long
def test_shaps_waterfall_keeps_its_text_and_a_dense_scatter_stays_light(tmp_path, rng):
    import shap

    plt.figure()
    shap.plots.waterfall(
        shap.Explanation(np.array([2.5, -1]), 10, np.array([3, 4]), feature_names=["ab", "cd"]), show=False
    )
    dense = Canvas()
    dense.add_subplot().scatter(*rng.normal(size=(2, 20_000)))
    blocks = [Image("waterfall", plt.gcf(), "A waterfall"), Image("dense", dense, "A cloud")]
    plt.close()
    report = explain(*blocks, findings=[Finding("odd", "note", "Odd.", evidence="waterfall")])
    assert "+2.5" in "".join(page.extract_text() for page in PdfReader(report.save(tmp_path / "r.pdf")).pages)
    assert len(report.to_html()) < 600_000


@pytest.mark.long
def test_the_code_in_the_guide_runs():
    notebook = {"__name__": "__main__"}
    for cell in examples("blocks.md", "python"):
        exec(cell, notebook)
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model = RandomForestRegressor(5, max_depth=3, random_state=0).fit(X, y)
    with closing_new_figures():
        report = reportgen.explain(model, X, y, plugins=[notebook["ShapBars"]()], strict=True)
    assert report.to_dict()["sections"][0]["blocks"][0]["media_type"] == "image/svg+xml"
