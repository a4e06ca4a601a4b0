import json
import os
import re
import shutil
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
from packaging.version import Version
from selenium.webdriver.common.keys import Keys

from browsing import NARROW, WIDE, paste, set_width
from compatcheck import CompatcheckError
from compatcheck._knowledge.index.read import open_index
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.folder import replacing
from compatcheck._outputs.site.matrices import matrix_pages
from compatcheck._outputs.site.ranges import Stretches
from compatcheck._system.files import write_whole
from conftest import tool_file

pytestmark = pytest.mark.xdist_group("site")
PAGE_TYPES = [
    *("index", "records", "packages", "matrices", "manual/index", "manual/records", "packages/pandas"),
    *("records/pandas/numpy-2-abi", "records/pairings/torchvision", "matrices/torch-torchvision"),
    "matrices/transformers-measured/tokenizers",
]
# These add no colours of their own, so the narrow window's run is enough.
MORE_LAYOUTS = [
    *("releases/torch/2.7", "releases/jetpack/6.2", "releases/deepstream", "releases/gpu/12.0"),
    *("removals/ml-dtypes", "records/onnxruntime/numpy-2-import"),
]


class Links(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.followed, self.loaded, self.ids = [], [], set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        self.ids.add(values.get("id"))
        if address := values.get("href") or values.get("src"):
            (self.followed if tag == "a" or values.get("rel") == "canonical" else self.loaded).append(address)


def test_no_link_is_dead_and_nothing_loads_from_elsewhere(site):
    pages = {path: Links(path.read_text(encoding="utf-8")) for path in site.rglob("*.html")}
    assert len(pages) > 300
    for path, links in pages.items():
        assert not [address for address in links.loaded if "//" in address]
        for url in map(urlsplit, {*links.followed, *links.loaded}):
            assert url.scheme in ("", "http", "https")
            if not url.scheme:
                target = type(path)(os.path.normpath(path.parent / unquote(url.path))) if url.path else path
                assert target.is_file() and site in target.parents, (path, url)
                is_question = target == site / "index.html" and url.fragment.startswith("q=")
                assert not url.fragment or is_question or url.fragment in pages[target].ids, (path, url)


def test_a_record_s_page(site):
    page = (site / "records/pandas/numpy-2-abi.html").read_text(encoding="utf-8")
    assert "<title>numpy.dtype size changed" in page
    assert 'name="description" content="numpy.dtype size changed' in page
    assert all(part in page for part in ("to 2.2.1", "not affected", "✓ passes", "Records of <time"))
    assert "<code>save</code>" in (site / "records/alpha/gone.html").read_text(encoding="utf-8")
    assert "It was wrong." in (site / "records/alpha/gone.html").read_text(encoding="utf-8")
    assert "<img src=x" not in (site / "records/alpha/markup.html").read_text(encoding="utf-8")


def test_feed_sitemap_and_json(site):
    places = [each.text for each in ElementTree.parse(site / "sitemap.xml").iterfind(".//{*}loc")]
    assert "https://example.org/cc/records/pandas/numpy-2-abi.html" in places
    assert len(ElementTree.parse(site / "feed.xml").findall("{*}entry")) == 50
    assert json.loads((site / "v1/records.json").read_bytes())["schema_version"] == 1


@pytest.mark.parametrize(
    ("matrix", "states"),
    [
        ("torch-torchvision", "paired broken"),
        ("cuda-gpu", "paired at-risk unknown"),
        ("onnxruntime-ir", "paired broken"),
        ("onnxruntime-opset", "paired broken"),
        ("yolov5-tensorrtx", "paired broken"),
        ("numpy", "sampled broken unknown"),
        ("python", "sampled broken unknown"),
        ("numpy-measured", "passed broken not-installable"),
    ],
)
def test_matrices_have_cells_of_each_kind(site, matrix, states):
    page = (site / f"matrices/{matrix}.html").read_text(encoding="utf-8")
    assert set(states.split()) <= set(re.findall('<td class="(.*?)"', page))


def test_a_build_replaces_only_its_own_files_and_only_when_it_succeeds(cli, site, tmp_path, monkeypatch):
    out = shutil.copytree(site, tmp_path / "out")
    (out / "CNAME").write_text("example.org")
    (out / "records/notes.html").write_text("mine")

    def until_the_disk_is_full(*_):
        yield "index.html", "half"
        raise OSError("No space left on device")

    monkeypatch.setattr("compatcheck._outputs.site.site_files", until_the_disk_is_full)
    assert cli("site", "--out", out).status == 2
    assert (out / "records/alpha/gone.html").is_file() and (out / "index.html").read_text(encoding="utf-8") != "half"
    monkeypatch.setattr("compatcheck._outputs.site.site_files", lambda *_: [("index.html", "built")])
    assert cli("site", "--out", out).status == 0
    assert ((out / "records/alpha").exists(), (out / "CNAME").exists()) == (False, True)
    assert (out / "records/notes.html").read_text() == "mine"
    assert "did not make" in cli("site", "--out", tmp_path).err


def build(out, *names):
    with replacing(out) as draft:
        for name in names:
            write_whole(draft / name, "built")


def test_a_build_whose_manifest_lists_only_top_level_names_is_replaced_file_by_file(site, tmp_path):
    out = shutil.copytree(site, tmp_path / "out")
    shutil.rmtree(out / "v1/api")  # the release that wrote such manifests published no history
    (out / ".compatcheck-site").write_text("\n".join(path.name for path in out.glob("[a-z]*")))
    mine = ["records/alpha/notes.html", "static/own.css"]
    for name in mine:
        write_whole(out / name, "mine")
    build(out, "index.html", "static/site.css")
    left = {path.relative_to(out).as_posix() for path in out.rglob("[!.]*") if path.is_file()}
    assert {"index.html", "static/site.css", *mine} <= left
    assert not [name for name in left - {"index.html", *mine} if name.endswith(".html") or name.startswith("v1/")]


def test_a_build_stops_at_a_file_in_its_way_and_reaches_nothing_outside(tmp_path):
    out = tmp_path / "out"
    build(out, "a/old.html")
    for name in ("out/a/new.html", "out/b", "outside"):
        write_whole(tmp_path / name, "mine")
    for name in ("a/new.html", "b/page.html"):
        with pytest.raises(CompatcheckError, match="in the way"):
            build(out, name)
    assert (out / "a/old.html").is_file()
    with (out / ".compatcheck-site").open("a") as manifest:
        manifest.write("../outside\n")
    build(out, "index.html")
    assert [(tmp_path / name).read_text() for name in ("out/a/new.html", "out/b", "outside")] == ["mine"] * 3


@pytest.mark.parametrize(
    ("matrix", "state", "width"), [("numpy", "sampled", WIDE), ("numpy-measured", "passed", NARROW)]
)
def test_a_matrix_cell_names_its_releases_and_leads_to_their_run(visit, browser, matrix, state, width):
    set_width(browser, width)
    visit(f"matrices/{matrix}")
    link = browser.find_element("css selector", f"tr[data-name^=pandas] td.{state} a")
    said = link.accessible_name
    assert re.fullmatch(r"pandas .+ with numpy [\d.]+: .*passed.*\d{4}-\d\d-\d\d\)", said)
    link.send_keys(Keys.ENTER)
    run = browser.find_element("css selector", "tr:target").text
    assert "passes" in run
    assert all(re.findall(rf"{name} ([\d.]*\d)", said)[-1] in run for name in ("pandas", "numpy"))


def test_no_range_is_said_to_have_run(site):
    green = [
        pair
        for page in site.glob("matrices/*.html")
        for pair in re.findall('class="passed"><a [^>]*title="(.*?): ran and', page.read_text(encoding="utf-8"))
    ]
    assert green
    assert [pair for pair in green if " to " in pair or re.search(r"numpy \d+\.\d+$", pair)] == []


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_a_pairing_s_cell_leads_to_its_own_row(visit, browser, width):
    set_width(browser, width)
    cell = 'a[title^="torchvision 0.19 with torch 2.5:"]'
    visit("matrices/torch-torchvision").find_element("css selector", cell).send_keys(Keys.ENTER)
    assert browser.find_element("css selector", "tr:target td").text == "torchvision ==0.19.*"


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_newest_comes_first_and_a_checkout_goes_by_its_tags(visit, browser, width):
    def labels(page, place):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return visit(page).execute_script(script, place)

    set_width(browser, width)
    for page, place in [
        ("matrices/python", "thead span"),
        ("matrices/numpy-measured", "thead span"),
        ("matrices/numpy-measured", "[data-name^='pandas '] th"),
        ("records/pairings/torchvision", "tbody td:first-child"),
    ]:
        found = [Version(re.search(r"\d[\d.]*\d", label)[0]) for label in labels(page, place)]
        assert len(found) > 5
        assert found == sorted(found, reverse=True)
    for page in ("matrices/yolov5-tensorrtx", "packages/git_ultralytics_yolov5"):
        columns = " ".join(labels(page, "thead span"))
        assert "v4.0" in columns
        assert not re.search("[0-9a-f]{7}", browser.find_element("css selector", "table").get_property("innerText"))


def test_a_matrix_without_rows_is_an_error():
    index = open_index()
    table = {"title": "", "about": "", "columns": {"subject": "numpy", "since": "1.19"}}
    index.document("matrices").clear()
    index.document("matrices")["empty"] = {**table, "rows": {"subject": "pandas", "since": "999"}}
    catalogue = Catalogue(index)
    with pytest.raises(CompatcheckError, match="empty has no rows"):
        list(matrix_pages(catalogue, Stretches(catalogue)))


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_a_matrix_keeps_its_headings_in_view_and_filters_its_rows(visit, browser, width):
    set_width(browser, width)
    visit("matrices/numpy")
    at_the_far_corner = """
        document.querySelector(".grid").scrollTo(1e6, 1e6);
        scrollTo(0, 1e6);
        return ["thead th:last-child", "tbody tr:last-child th", "tbody tr:last-child td:last-child"].map((place) => {
            const cell = document.querySelector(place), { x, y, width, height } = cell.getBoundingClientRect();
            return y >= 0 && cell.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        });"""
    assert browser.execute_script(at_the_far_corner) == [True, True, True]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    visit("matrices/numpy-measured").find_element("id", "rows").send_keys("Pandas 2.1")
    shown = browser.find_elements("css selector", "tbody tr:not([hidden]) th")
    assert [heading.text for heading in shown] == ["pandas 2.1.4"]


@pytest.mark.parametrize(("scheme", "width"), [("light", WIDE), ("dark", NARROW)])
def test_axe_finds_nothing_and_no_page_scrolls_sideways(visit, browser, scheme, width):
    axe = tool_file("axe.min.js").read_text(encoding="utf-8")
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    )
    set_width(browser, width)
    for page in [*PAGE_TYPES, *MORE_LAYOUTS] if width == NARROW else PAGE_TYPES:
        visit(page).execute_script(axe)
        if page == "index":
            paste(browser, "pandas")
        run = """axe.run({preload: false, resultTypes: ["violations"]})
            .then(found => arguments[0](found.violations.map(each => [each.id, each.nodes[0].html])))"""
        assert browser.execute_async_script(run) == [], page
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width, page
