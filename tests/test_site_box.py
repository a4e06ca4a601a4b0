from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from selenium.webdriver.common.keys import Keys

from browsing import MARKUP, paste
from compatcheck._inputs.logs.log import log_of
from compatcheck._knowledge.index.read import open_index
from conftest import ROOT
from github_stand_in import serving

pytestmark = pytest.mark.xdist_group("site")


def test_search_by_keyboard_under_a_sub_path(browser, site):
    with serving(partial(SimpleHTTPRequestHandler, directory=site.parent)) as address:
        browser.get(f"{address}/sub%20path/index.html")
        browser.find_element("id", "query").send_keys("sklearn", Keys.TAB)
        browser.switch_to.active_element.send_keys(Keys.ENTER)
        assert browser.find_element("tag name", "h1").text == "scikit-learn"
        assert browser.get_log("browser") == []


def test_paste_then_copy_the_fix(visit):
    browser = visit("index")
    assert paste(browser, browser.find_element("id", "query").get_attribute("placeholder"))
    assert MARKUP in paste(browser, MARKUP)[0].text
    assert browser.find_elements("css selector", "#results img") == []
    error = next(ROOT.glob("tests/corpus/environments/pandas-1.5.3-*/error.txt")).read_text()
    paste(browser, error)[0].find_element("tag name", "a").click()
    assert browser.current_url.endswith("records/pandas/numpy-2-abi.html")
    browser.find_element("css selector", ".command button").click()
    assert (
        browser.execute_async_script(
            "setTimeout(() => arguments[0](document.querySelector('button').textContent), 500)"
        )
        != "Copy"
    )


def test_the_browser_matches_what_the_command_line_matches(visit):
    browser, index = visit("index"), open_index()
    entries = [entry for entry in index.entries() if not entry.withdrawn]
    paths = [*ROOT.glob("tests/corpus/reports/*/report.md"), *ROOT.glob("tests/corpus/environments/*/error.txt")]
    texts = {path.parent.name: text for path in paths if (text := path.read_text(encoding="utf-8")).strip()}
    script = "return arguments[0].map(t => compatcheck.match(t).filter(m => m.complete).map(m => m.entry.id).sort())"
    in_browser = dict(zip(texts, browser.execute_script(script, list(texts.values())), strict=True))
    logs = {name: log_of(text, index).searchable for name, text in texts.items()}
    assert in_browser == {name: [entry.id for entry in entries if log.hits(entry)] for name, log in logs.items()}
    assert sum(map(bool, in_browser.values())) > 100
