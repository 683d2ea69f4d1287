"""The HTML, as Chromium shows it."""

import statistics

from axe_playwright_python.sync_playwright import Axe

from tests.samples import Counts


def test_it_loads_nothing_and_holds_no_script(visit, full):
    page, events = visit(full.html)
    assert events == []
    assert page.locator("script, iframe, object, embed, form").count() == 0
    assert not page.evaluate("[...document.all].some(e => e.getAttributeNames().some(name => name.startsWith('on')))")
    assert page.locator(".chart svg").count() > 8


def test_chart_text_is_in_the_pages_typeface_and_can_be_read_on_a_phone(visit, full):
    page, _ = visit(full.html, width=375)
    texts = page.evaluate(
        """[...document.querySelectorAll('.chart text')].filter(text => text.checkVisibility()).map(text => {
            const style = getComputedStyle(text), { a, b } = text.getScreenCTM()
            return [style.fontFamily.split(',')[0], parseFloat(style.fontSize) * Math.hypot(a, b)]
        })"""
    )
    families, pixels = zip(*texts, strict=True)
    assert set(families) == {"Inter"}
    assert statistics.median(pixels) > 9.5


def test_each_chart_refers_only_to_its_own_shapes(visit, full):
    page, _ = visit(full.html)
    own = page.evaluate(
        """[...document.querySelectorAll('.chart svg')].flatMap(chart =>
            [...chart.outerHTML.matchAll(/(?:url\\(|href=")#([^)"]+)/g)]
                .map(found => chart.contains(document.getElementById(found[1]))))"""
    )
    assert len(own) > 100
    assert all(own)


def test_on_a_wide_screen_the_contents_stay_beside_the_text(visit, full):
    page, _ = visit(full.html, width=1300)
    page.click("nav a[href='#provenance']")
    contents, text = (page.locator(part).bounding_box() for part in ("nav", "main"))
    assert contents["y"] == 0
    assert contents["x"] + contents["width"] <= text["x"]


def test_a_phone_needs_no_sideways_scroll(visit, full, study, tmp_path):
    long = "unbroken_" * 20
    config = {
        "report": {"title": long},
        "owner": {"purpose": long, "sign_off": [{"role": long}]},
        "columns": {"area": {"label": long}},
        "responses": {"odd": long, long: long + "s"},
    }
    awkward = study.explain(config=config, plugins=[Counts(source=long)]).save(tmp_path / "long.html")
    for path in (full.html, awkward):
        page, _ = visit(path, width=375)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_every_link_leads_to_one_place(visit, full):
    page, _ = visit(full.html)
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(e => '#' + e.id)")
    links = page.evaluate("[...document.querySelectorAll('a:not([download])')].map(a => a.getAttribute('href'))")
    assert len(ids) == len(set(ids))
    assert len(links) > 30
    assert set(links) <= set(ids)
    page.click("nav a[href='#provenance']")
    assert abs(page.locator("#provenance").bounding_box()["y"]) < 2


def test_the_download_is_the_json_file(visit, full):
    page, _ = visit(full.html)
    with page.expect_download() as download:
        page.click("#numbers")
    assert download.value.path().read_bytes() == full.json.read_bytes()


def test_axe_finds_nothing_serious(visit, full):
    page, _ = visit(full.html, width=375)
    results = Axe().run(page).response
    assert results["passes"]
    serious = [fault for fault in results["violations"] if fault["impact"] in ("serious", "critical")]
    assert [(fault["id"], fault["nodes"][0]["html"][:200]) for fault in serious] == []
