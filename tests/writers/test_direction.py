"""Arrows, signs and comparisons beside right-to-left names, judged by where the characters are drawn."""

import re

import pandas as pd
import pytest
from matplotlib import font_manager

from reportgen import Figure, Section, Text
from tests.host.plugins import plugin
from tests.samples import charts
from tests.support import fit_and_explain, forest_regressor, normal_table

LOW, HIGH, ARABIC = "לוד", "חיפה", "دار"
# Each as it is typed, and as it should stand from left to right.
LINES = {
    f"{LOW} → {HIGH}": f"{LOW[::-1]}→{HIGH[::-1]}",
    f"{LOW}→{HIGH}": f"{LOW[::-1]}→{HIGH[::-1]}",
    f"{LOW} ≤ −3": f"{LOW[::-1]}≤−3",
    f"1 < {LOW} < 25": f"1<{LOW[::-1]}<25",
    f"{LOW}: +4": f"{LOW[::-1]}:+4",
    f"−3 {LOW}": f"−3{LOW[::-1]}",
    f"{LOW} (40%), {HIGH} (30%)": f"{LOW[::-1]}(40%),{HIGH[::-1]}(30%)",
    f"{LOW} {HIGH} = 2": f"{HIGH[::-1]}{LOW[::-1]}=2",
    f"{LOW} 5 → {LOW} 7": f"5{LOW[::-1]}→7{LOW[::-1]}",
    f"was “{LOW}”. {HIGH} = 2": f"was“{LOW[::-1]}”.{HIGH[::-1]}=2",
    f"from {LOW}. {HIGH} is": f"from{LOW[::-1]}.{HIGH[::-1]}is",
    f"is {LOW}? {HIGH} is": f"is{LOW[::-1]}?{HIGH[::-1]}is",
    f"in “{LOW}” {HIGH} is": f"in“{LOW[::-1]}”{HIGH[::-1]}is",
}
# Single names, which read from right to left as a whole.
NAMES = [f"{LOW} (24 {HIGH})", f"{LOW} (24) {HIGH}", f"{LOW} 10% {HIGH}", f"{LOW} 10–20 {HIGH}", f"ד. {HIGH}"]
LEFT_TO_RIGHT = """element => {
    const node = element.firstChild, range = document.createRange();
    const left = at => (range.setStart(node, at), range.setEnd(node, at + 1), range.getBoundingClientRect().left);
    return [...node.data].map((mark, at) => [left(at), mark]).filter(([, mark]) => !/[\\s\\u200e]/.test(mark))
        .sort((a, b) => a[0] - b[0]).map(([, mark]) => mark).join("");
}"""


def report_of(rng, blocks, templates=None, **options):
    X = normal_table(rng, 60)
    own = plugin("Own", lambda ctx: Section("Lines.", blocks), templates)
    return fit_and_explain(forest_regressor(), X, X.a, own, strict=True, **options)


@pytest.mark.parametrize("line", LINES)
def test_in_a_chart(rng, line):
    figure = Figure("line", pd.DataFrame(), lambda ax, _: ax.text(0.5, 0.5, line), "A line.")
    (svg,) = charts(report_of(rng, [figure]).to_html())
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    letters = {font.get_char_index(ord(letter)): letter for letter in line.replace(" ", "")}
    glyphs = re.findall(r'href="#[^"]*DejaVuSans-([0-9a-f]+)"', svg)
    assert "".join(letters.get(int(glyph, 16), "") for glyph in glyphs) == LINES[line]


def test_on_the_page_and_in_a_plugin_s_template(rng, visit, tmp_path):
    lines = LINES | {f"{ARABIC} ≥ 10–20": f"{ARABIC[::-1]}≥10–20"}
    joined = f'<p class="text">{{{{ "{LOW}" }}}} → {{{{ "{HIGH}" }}}}</p>'
    template = f'{{% extends "section.html" %}}{{% block content %}}{{{{ super() }}}}{joined}{{% endblock %}}'
    report = report_of(rng, [Text(line) for line in lines], {"sections/own.html": template})
    page, _ = visit(report.save(tmp_path / "lines.html"))
    shown = [line.evaluate(LEFT_TO_RIGHT) for line in page.locator("#section-1 .text").all()]
    assert shown == [*lines.values(), LINES[f"{LOW} → {HIGH}"]]


def test_a_name_with_numbers_or_an_initial_keeps_its_words_in_order(rng, visit, tmp_path):
    report = report_of(rng, [Text(f"{ARABIC} = {name} adds 3") for name in NAMES])
    page, _ = visit(report.save(tmp_path / "names.html"))
    shown = [line.evaluate(LEFT_TO_RIGHT) for line in page.locator("#section-1 .text").all()]

    def letters(text):
        return "".join(filter(str.isalpha, text))

    assert list(map(letters, shown)) == [f"{ARABIC[::-1]}{letters(name)[::-1]}adds" for name in NAMES]


def test_the_owner_s_right_to_left_prose_stays_as_written(rng):
    prose = f"{LOW}, {HIGH} 15%, {LOW}."
    assert prose in report_of(rng, [], config={"owner": {"purpose": prose}}).to_html()
