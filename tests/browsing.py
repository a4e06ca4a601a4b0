"""One built site and one browser for all the site's tests. A file that uses them joins `xdist_group("site")`."""

import os
import shutil

import pytest
from selenium import webdriver

from compatcheck._cli import main
from conftest import record, write_data

WIDE, NARROW = 1280, 360
MARKUP = "</script><img src=x onerror=alert(1)>"
OWN = {
    "alpha/markup": record(
        ["alpha <2"], MARKUP, title=MARKUP, cause=MARKUP, signatures=[MARKUP], sources=["javascript:alert(1)"]
    ),
    "alpha/gone": record(
        ["alpha <1"], "Do not call `save`.", withdrawn={"date": "2026-01-02", "reason": "It was wrong."}
    ),
}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    data = write_data(folder / "data", OWN)
    with pytest.raises(SystemExit, match="0"):
        main(["site", "--out", str(folder / "sub path"), "--data", str(data), "--base-url", "https://example.org/cc"])
    return folder / "sub path"


@pytest.fixture(scope="session")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver) and not os.environ.get("COMPATCHECK_ALL_TESTS"):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-background-networking disable-component-update disable-dev-shm-usage"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_script_timeout(120)
        yield chrome


@pytest.fixture
def visit(browser, site):
    """Opens a page from `file://`, in a wide window unless the test sets another. The console must stay empty."""
    set_width(browser, WIDE)
    yield lambda page: browser.get((site / f"{page}.html").as_uri()) or browser
    assert browser.get_log("browser") == []


def set_width(browser, width):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)


def answered(browser):
    """Waits for the box's answer, and returns its items."""
    wait = "(function look(done) { results.ariaBusy === 'true' ? setTimeout(look, 10, done) : done() })(arguments[0])"
    browser.execute_async_script(wait)
    return browser.find_elements("css selector", "#results li[data-id]")


def paste(browser, text):
    script = "query.value = arguments[0]; query.dispatchEvent(new InputEvent('input', {inputType: 'insertFromPaste'}))"
    browser.execute_script(script, text)
    return answered(browser)
