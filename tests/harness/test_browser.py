"""The item browser, in Chromium."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

import harness
from harness.methods import phrase_mark
from tests.support import collections, processes
from tests.support.colours import NOUNS, Colours, read_lines, write_benchmark, write_lines
from translators import Reading

pytestmark = pytest.mark.skipif(not (shutil.which("chromium") and shutil.which("chromedriver")), reason="no Chromium")


class Contrary:
    def translate(self, phrases):
        return [
            [Reading("red </script><img src=x onerror=document.title='hit'> go go go", sense="02012849-n")]
            for _ in phrases
        ]


class Tuned:
    seen = frozenset([phrase_mark("red bam")])

    def score(self, question, context):
        return context.cosines(question.readings)[0]


class BrokenInItalian:
    def score(self, question, context):
        if question.language == "it":
            raise ValueError("no Italian")
        return context.cosines(question.readings)[0]


class Broken:
    def score(self, question, context):
        raise ValueError("never works")


class Page:
    def __init__(self, browser):
        self.browser, self.run = browser, browser.execute_script

    def open(self, path, address=""):
        self.browser.get("about:blank")
        self.browser.get(Path(path).absolute().as_uri() + address)
        return self

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def top_of(self, selector):
        return self.run("return document.querySelector(arguments[0]).getBoundingClientRect().top", selector)

    def resize(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    @property
    def focus(self):
        return self.run("return document.activeElement.id")

    def count(self, **choices):
        for name, value in choices.items():
            if name == "find":
                self["#find"].send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, value)
            else:
                Select(self[f"#{name}"]).select_by_value(value)
        return self["#count"].text


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update", "disable-sync"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND", *["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as running:
        yield running


@pytest.fixture
def blank(browser):
    yield Page(browser)
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert browser.get_log("browser") == []


@pytest.fixture
def page(blank, tmp_path):
    data = write_benchmark(tmp_path / "data", NOUNS[:8], ["en", "it", "fa"])
    for language, phrase in (("fa", "لاک\u200cپشت دریایی"), ("it", "caffè d'oro")):
        for file in (data / f"{language}.test.data.txt", data / "translations" / "reference" / f"{language}.tsv"):
            write_lines(file, [line.replace("bam verde", phrase) for line in read_lines(file)])
    harness.report(harness.grid(data, ["native", "reference", Contrary()], Colours(), out="run"), out="page.html")
    return blank.open("page.html")


def test_the_browser_filters_items_and_keeps_users_text_as_text(page):
    assert page.count() == "1–20 of 144" and page.count(language="it", show="errors") == "1–20 of 40"
    assert page.count(show="fixed") == "not known: this row has no native row to compare with"
    assert page.count(row="reference") == "1–20 of 40" and page.count(show="broken") == "no items"
    assert page.count(row="Contrary") == "1–8 of 8" and page.browser.title != "hit"
    assert "</script><img" in page["article"].text and "02012849-n" in page["article"].text
    assert page.run("return [...document.querySelectorAll('main img')].every(image => image.naturalWidth > 0)")


def test_the_view_is_in_the_address(page):
    page.count(row="reference", language="it")
    page["#next"].click()
    page["article a"].click()
    processes.wait_for(lambda: page.count() == "1–1 of 1")
    page.count(beside="native", row="Contrary")
    page.browser.refresh()
    assert "it 21" in page["article"].text and [x.text for x in page.browser.find_elements("class name", "row")] == [
        "Contrary",
        "native",
    ]
    for _ in range(3):
        page.browser.back()
    processes.wait_for(lambda: page.count() == "21–40 of 48")
    assert page["#row"].get_attribute("value") == "reference"


def test_find_knows_other_spellings_other_rows_and_numbers(page):
    for typed in ("لاك پشت  دريايي", "CAFFE d\u2019oro", "fa 17"):
        assert page.count(find=typed) == "1–1 of 1"
    assert page.count(find="green bam") == page.count(find="bam green") == page.count(find="48") == "1–3 of 3"


def test_find_takes_farsi_from_an_arabic_keyboard_and_words_in_any_order(page):
    assert page.count(find="لاك بشت") == page.count(find="oro caffe") == "1–1 of 1"


def test_find_says_when_a_filter_hides_a_match(page):
    assert page.count(language="fa", find="caffe") == "no items" and "hides 1 match" in page["#notices"].text
    page["#notices a"].click()
    assert page.count() == "1–1 of 1" and not page["#notices"].text


@pytest.mark.parametrize("part, value", [("row", "nllb"), ("beside", "nllb"), ("language", "de"), ("item", "it-49")])
def test_an_address_that_the_report_lacks_shows_nothing_else(page, part, value):
    page.open("page.html", f"#{part}={value}")
    assert f"“{value}” is not in this report" in page.count() and not page["#items"].text
    page["#notices a"].click()
    assert page.count() == "1–20 of 144"


def test_the_readers_place_survives_beside_and_back(page):
    page.run("document.getElementById('item-en-12').scrollIntoView(); scrollBy(0, -150)")
    first_shown, top = page.run("const {id, top} = currentPlace(); return [id, top]")
    page.count(beside="reference")
    assert page.top_of(f"#{first_shown}") == pytest.approx(top, abs=2)

    page.run("document.getElementById('item-en-12').scrollIntoView(); scrollBy(0, -150)")
    top = page.top_of("#item-en-12")
    for go_back in (page.browser.back, page["#back"].click):
        page["#link-en-12"].click()
        assert page.count() == "1–1 of 1"
        go_back()
        processes.wait_for(lambda: page.count() == "1–20 of 144")
        assert page.top_of("#item-en-12") == pytest.approx(top, abs=2)


def test_the_foot_of_the_list_shows_the_next_items(page):
    page["#foot-next"].click()
    assert page.count() == "21–40 of 144" and abs(page.top_of("#top")) < 2


def test_an_enlarged_picture_has_its_phrase_rank_and_gold_and_steps_on(page):
    page[".picture"].click()
    assert page["#large-phrase"].text == "red bam" and page["#large-caption"].text.startswith("rank 1 of 6 · gold")
    page["#large-next"].click()
    page["#large-next"].send_keys(Keys.ARROW_RIGHT)
    assert page["#large-caption"].text.startswith("rank 3 of 6 · score")


def test_the_browser_shows_flags_and_names_each_reading(page):
    assert page.count(show="flagged") == "no items" and page.count(row="Contrary") == "1–20 of 144"
    assert page[".flag"].text == "looping" and "sense 02012849-n" in page[".reading"].text


def test_the_browser_marks_tuned_and_failed_rows(blank, data):
    methods = ["plain", Tuned(), BrokenInItalian(), Broken()]
    harness.report(harness.grid(data, "native", Colours(), methods), out="page.html")
    page = blank.open("page.html", "#row=Tuned")
    assert "†" in page["#leaderboard"].text and "untouched items" in page["#leaderboard"].text
    assert "† This row was trained or tuned" in page["#item-en-1"].text and "†" not in page["#item-en-2"].text

    assert "never works" in page["body"].text and "no Italian" in page["body"].text
    assert page.count(row="BrokenInItalian") == "1–12 of 12; not known: this row has no scores in it"
    assert page.open("page.html", "#row=Broken").count() == "The row “Broken” has no scores in this report."


def test_the_browser_shows_retrieved_pictures_and_marks_copies(blank, data, tmp_path):
    collections.photo(1).save(data / "test_images" / "red0.png")
    pairs = [("red bam", collections.photo(1)), ("blue ban", collections.photo(2))]
    folder = collections.write(tmp_path / "photos", "csv", pairs)
    harness.report(harness.grid(data, "native", Colours(), f"retrieve:{folder}", languages="en"), out="page.html")
    page = blank.open("page.html")
    assert page["#item-en-1 .fetched .flag"].text == "copy" and "copy" not in page["#item-en-9 .fetched"].text
    page["#item-en-9 .fetched .picture"].click()
    assert page["#large-phrase"].text == "blue ban" and page["dialog img"].get_property("naturalWidth") > 0
    assert page.open("page.html", "#show=copies").count() == "1–1 of 1"


def test_predictions_that_never_had_pictures_do_not_call_them_lost(blank, data):
    shutil.rmtree(data / "test_images")
    rankings = [line.split("\t")[2:] for line in read_lines(data / "en.test.data.txt")]
    harness.report(harness.score({"theirs": {"en": rankings}}, data, languages="en"), out="page.html")
    page = blank.open("page.html")
    assert "scored without them" in page["#notices"].text and "No pictures" not in page["#items"].text


def test_a_picture_is_enlarged_from_its_file_and_absent_ones_have_a_reason(page, tmp_path):
    page[".picture"].click()
    processes.wait_for(lambda: page["dialog img"].get_attribute("src").endswith("0.png"))
    assert page["dialog img"].size["width"] > 400
    shutil.rmtree(tmp_path / "data")
    harness.report("run", out="bare.html")
    assert "No pictures: the pictures are no longer" in page.open("bare.html")["#notices"].text


def test_a_count_leads_to_its_items_and_focus_and_scrolling_follow(page):
    page.run("document.querySelector('#gaps').closest('details').open = true")
    page["#gaps a"].click()
    processes.wait_for(
        lambda: page["#show"].get_attribute("value") == "fixed" or page["#show"].get_attribute("value") == "broken"
    )
    for _ in range(2):
        page["#gaps a"].click()
        assert page.focus == "top" and abs(page.top_of("#top")) < 2
    page.count(show="", language="")
    page.run("scrollTo(0, 2500)")
    page.count(language="it")
    assert abs(page.top_of("#top")) < 2
    for _ in range(3):
        page["#next"].send_keys(Keys.ENTER)
    assert page.count() == "41–48 of 48" and page.focus == "next"


def test_the_page_fits_a_phone_and_has_a_dark_theme(page):
    command = page.browser.execute_cdp_cmd
    page.resize(390)
    command("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]})
    page.run(
        "for (const x of document.querySelectorAll('details')) x.open = true;"
        "document.querySelector('.scroll').scrollLeft = 999"
    )
    assert page.run("return document.documentElement.scrollWidth") <= 390
    assert 0 <= page.run("return document.querySelector('tbody .name').getBoundingClientRect().left") < 20
    assert page["body"].value_of_css_property("background-color") == "rgba(20, 23, 28, 1)"
    page.run("document.querySelector('#gaps').parentElement.scrollLeft = 999")
    language = page.run("return document.querySelector('#gaps .language').getBoundingClientRect()")
    assert page["#gaps .language"].text == "en" and 0 <= language["left"] < language["right"] <= 390


def test_the_browser_handles_a_run_of_the_official_size(blank, plugin):
    from perf.fixtures import benchmark

    benchmark("large", "en=463,it=305,fa=200", "8100")
    harness.report(harness.grid("large", ["native", "file:large/a"], "toy-hash"), out="large.html")
    page = blank.open("large.html", "#item=fa-200")
    page.resize(1280)
    assert page.top_of(".ranked figure:last-child") == page.top_of(".ranked figure")
    assert (
        page.run("return document.querySelectorAll('main img').length") == 10 and page.count(find="it7 ") != "no items"
    )
    assert (
        page.count(find="") == "1–20 of 968" and page.run("return document.querySelectorAll('main img').length") == 200
    )
