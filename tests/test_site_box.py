"""The box on the home page, in Chromium. What it answers is compared with what the command answers."""

import gzip
import json
import random
import re
import shlex
from functools import partial
from http.server import SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from packaging.version import Version
from selenium.webdriver.common.keys import Keys

from browsing import MARKUP, NARROW, WIDE, answered, paste, set_width
from compatcheck import CompatcheckError
from compatcheck._checks.errors import diagnose_log
from compatcheck._checks.records import check_facts
from compatcheck._inputs.lockfiles import read_lockfile
from compatcheck._inputs.logs.log import log_of
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.clause import is_package, parse_clause
from compatcheck._model.facts import Fact
from compatcheck._model.record import clauses_of
from conftest import ROOT, tool_file
from github_stand_in import serving

pytestmark = pytest.mark.xdist_group("site")
CORPUS = ROOT / "tests/corpus"
INTERNAL_NAME = re.compile(r"(?<!['\w])(?:build|gpu|host|lib|file|git):[a-z]")
BROKEN_PINS = "numpy==2.0.2\npandas==1.5.3\n"
ROMBERG = "ImportError: cannot import name 'romberg' from 'scipy.integrate'"
TENSORRTX = """Same at the yolov5-v4.0 tag and at master.
Loading weights: ./model.wts
yolov5: /src/tensorrtx/yolov5/common.hpp:155: nvinfer1::IScaleLayer* addBatchNorm2d(float): Assertion `scale_1' failed.
Aborted"""


@pytest.fixture(scope="module")
def index():
    return open_index()


@pytest.fixture
def home(browser, visit, site):
    """The home page. It stays open from test to test, since loading it is most of what a test costs."""
    if browser.current_url.partition("#")[0] != (site / "index.html").as_uri():
        visit("index")
    answered(browser)
    return browser


@pytest.fixture(params=[WIDE, NARROW])
def box(request, home):
    set_width(home, request.param)
    yield home
    assert home.execute_script("return document.documentElement.scrollWidth") <= request.param


def ask(box, text):
    """The ids of the answer's items, in order."""
    paste(box, text)
    return box.execute_script("return [...results.querySelectorAll('[data-id]')].map(each => each.dataset.id)")


def reload(box):
    """Opens the page anew, with an empty box."""
    paste(box, "")
    box.refresh()
    answered(box)


def shown(box):
    return box.execute_script("return search.innerText")


def links(box):
    return box.execute_script("return [...results.querySelectorAll('a')].map(each => each.getAttribute('href'))")


def commands(box):
    return box.execute_script("return [...results.querySelectorAll('.command code')].map(each => each.innerText)")


def answers(browser, texts):
    """For each text its kind, its verdict, and the id, severity and title of each finding and lead."""
    script = """
        const summary = ({ kind, verdict, sections = [] }) => ({ kind, verdict,
            items: sections.slice(0, 2).flatMap(each => each.items).map(it => [it.id, it.severity, it.title]) });
        Promise.all(arguments[0].map(compatcheck.answer.to)).then(all => all.map(summary), error => error.stack)
            .then(arguments[1])"""
    found = browser.execute_async_script(script, list(texts))
    assert isinstance(found, list), found
    return found


def outcomes(report):
    return [[each.id, each.severity] for each in report.findings + report.leads]


def assert_agrees_with_lock(browser, texts, index, folder):
    """Returns the verdicts."""
    verdicts = []
    for text, answer in zip(texts, answers(browser, texts), strict=True):
        (folder / "packages.txt").write_bytes(text.encode())
        report = check_facts(read_lockfile(folder / "packages.txt", index), index)
        assert (answer["verdict"], [item[:2] for item in answer["items"]]) == (report.verdict, outcomes(report)), text
        verdicts.append(report.verdict)
    return verdicts


def test_a_list_gets_a_verdict_with_fixes_and_what_was_not_checked(box):
    assert ask(box, BROKEN_PINS) == ["pandas/numpy-2-abi"]
    assert all(
        part in shown(box) for part in ("Broken", "pandas 1.5.3, numpy 2.0.2", "Use pandas >=2.2.2", "at import")
    )
    assert ask(box, "numpy==1.26.4\npandas==2.2.3\nsqlalchemy==2.0.36\nacme-internal==1.0") == []
    for part in ("No known issues", "no promise", "No record speaks of acme-internal", "which Python", "your GPU"):
        assert part in shown(box)
    assert ask(box, "numpy==1.26.4\n-r base.txt\npandas=1.5.3\n./vendor/thing") == ["files/unread"]
    for part in ("Undecided", "line 2. It includes another file", "line 3. It is not a requirement", "Skipped line 4"):
        assert part in shown(box)
    ask(box, "numpy==2.0.2\nopencv-python-headless==4.9.0.80")
    assert "Use opencv-python-headless >=4.10" in shown(box)


def test_the_corpus_gets_the_verdicts_of_lock(home, index, tmp_path):
    texts = []
    for number, path in enumerate(sorted(CORPUS.glob("environments/*/freeze.txt"))):
        python = json.loads(path.with_name("case.json").read_text())["python"]
        texts.append(f"$ pip freeze\n{path.read_text()}" + (f"python=={python}.5\n" if number % 2 else ""))
    verdicts = assert_agrees_with_lock(home, texts, index, tmp_path)
    assert min(map(verdicts.count, ("broken", "at-risk", "no-known-issues"))) > 10


FORMS = [
    "Our packages:\r\n\r\nNumPy == 2.0.2  # fixes ImportError: DLL load failed\r\nPandas[excel]==1.5.3\r\n",
    "\ufeff(venv) me@host:~/app$ pip freeze\nnumpy==2.0.2\npandas==1.5.3\n[notice] A new release of pip is available\n",
    "```\nnumpy==2.0.2 \\\n    --hash=sha256:ab \\\n    --hash=sha256:cd\n    # via pandas\npandas (>=1.3,<2)\n```",
    "Package    Version\n---------- -------\nnumpy      2.0.2\npandas     1.5.3\nmine 0.1 /src/mine\n",
    "numpy 2.0.2\npandas 1.5.3",
    '[{"name": "numpy", "version": "2.0.2"}, {"name": "pandas", "version": "1.5.3"}]',
    "# Name Version Build Channel\nnumpy 2.0.2 py311_0 main\npandas 1.5.3 pypi_0 pypi\npython 3.11.9 h9_0",
    "# Name Version Build\nnumpy 2.0.2 py311h71ddf71_0\npandas 1.5.3 py311h2872171_1\nlibblas 3.9.0 h1_0",
    "# platform: linux-64\npytorch=2.1.0=py3.11_cpu_0\ntorchvision=0.18.0=py311_cu121\npython=3.11.9=h9_0\n",
    "@EXPLICIT\nhttps://registry.example.org/linux-64/pytorch-2.1.0-py3.11_cpu_0.conda#ab\n"
    "https://registry.example.org/linux-64/torchvision-0.18.0-py311_cpu.tar.bz2",
    "channels:\n  - a\ndependencies:\n  - python=3.12\n  - numpy>=2\n  - pip:\n    - pandas==1.5.3\n  - scipy\n",
    "numpy==2.0.2; python_version >= '3.9'\nnumpy==1.24.4; python_version < '3.9'\npandas==1.5.3; os_name != 'nt'",
    "numpy==2.0.2; sys_platform == 'win32' or (platform_machine == 'arm64' and 'a' in os_name)\npandas==1.5.3",
    "torch==2.3.1+cu118\ntorchvision==0.18.1+cu121\ntorchaudio==2.3.1+cpu",
    "torch==2.3.1; platform_system == 'Linux'\ntorchvision==0.18.1+cpu",
    "--index-url https://download.pytorch.org/whl/cpu\ntorch==2.3.1\ntorchvision==0.18.1+cu121",
    "numpy @ file:///work/numpy_1700000000000/work\npandas==1.5.3\n-e git+https://example.org/a.git#egg=timm",
    "numpy @ https://example.org/numpy-2.0.2-cp311-cp311-linux_x86_64.whl\npandas>=1.5\npandas<2",
    "opencv-python==4.10.0.84\nopencv-python-headless==4.9.0.80\nnumpy==2.0.2",
    "python==3.12.1\ntorch==1.13.1\nnumpy==1.21.6\nh5py==3.1.0",
    "numpy==2.1.0rc1\npandas==1.5.3",
    "numpy\npandas",
]


def test_each_form_of_list_gets_the_verdict_of_lock(home, index, tmp_path):
    verdicts = assert_agrees_with_lock(home, FORMS, index, tmp_path)
    assert verdicts[:7] == ["broken"] * 7


def test_a_list_that_lock_refuses_is_never_cleared(home, index, tmp_path):
    texts = [
        "# platform: linux-64\npython=3.11.9=h9_0",
        "dependencies:\n  - numpy>=2\nprefix: /x\n  - pip:\n    - pandas==1.5.3",
        '[{"name": "numpy", "version": "2.0.2"}]\nsix==1.16.0',
        "<<<<<<< HEAD\nsix==1.16.0\n=======\nsix==1.15.0\n>>>>>>> other",
        "six==1.16.0\nsix==1.15.0",
        "six=1.16.0=py_0\npython=3.11.9=h9_0\npython=3.8.10=h9_0",
        "six==1.16.0\npandas=1.5.3",
    ]
    for text, answer in zip(texts, answers(home, texts), strict=True):
        (tmp_path / "packages.txt").write_text(text)
        with pytest.raises(CompatcheckError):
            read_lockfile(tmp_path / "packages.txt", index)
        assert answer["verdict"] in (None, "undecided"), text


def test_stacks_around_each_record_s_bounds_get_the_verdicts_of_lock(home, index, tmp_path):
    chance = random.Random(21)
    entries = [entry for entry in index.entries() if not entry.needs_log]

    def line(clause):
        near = chance.choice(clause.boundaries or [Version("1.0")]).base_version
        shape = chance.choice(["=={}", "=={}", "=={}", "=={}.1", "=={}rc1", "=={}.*", ">={}", "<={}", "~={}.0", ""])
        return index.aliases.members(clause.subject)[0] + shape.format(near)

    texts = []
    for _ in range(80):
        clauses = [clause for entry in chance.sample(entries, 3) for clause in clauses_of(entry)[:3]]
        by_subject = {index.aliases.subject(each.subject): each for each in clauses if is_package(each.subject)}
        python = chance.choice(["", "python==3.8.10", "python==3.12.*"])
        texts.append("\n".join(["acme==1.0", "# and", *map(line, by_subject.values()), python]))
    assert len(set(assert_agrees_with_lock(home, texts, index, tmp_path))) == 4


def test_versions_sort_and_satisfy_clauses_as_in_python(home):
    chance = random.Random(21)

    def release(least=1):
        return ".".join(str(chance.choice([0, 1, 2, 10])) for _ in range(chance.randint(least, 3)))

    def version(*, local=True):
        parts = [["a1", "b0", "rc1", "RC2", "-alpha.1"], [".post0", ".post1", "-2"], [".dev0", ".dev20240101"]]
        parts += [["+cpu", "+cu118", "+cu118.1", "+1", "+10"]] if local else []
        epoch = "1!" if chance.random() < 0.03 else ""
        return epoch + release() + "".join(chance.choice(part) for part in parts if chance.random() < 0.2)

    def specifier():
        operator = chance.choice(["==", "!=", "<", "<=", ">", ">=", "~=", "==*", "!=*"])
        if operator.endswith("*"):
            return f"{operator[:2]}{release()}.*"
        return operator + (release(2) if operator == "~=" else version(local=operator in ("==", "!=")))

    def specifiers():
        return ",".join(specifier() for _ in range(chance.randint(1, 2)))

    cases = [
        [f"=={version()}" if chance.random() < 0.5 else specifiers(), " or ".join(specifiers() for _ in range(count))]
        for count in (1, 1, 2) * 500
    ]
    texts = [version() for _ in range(1000)]
    script = """
        const { facts: { Fact, parseClause }, versions } = compatcheck;
        return [arguments[0].map(([fact, range]) => Fact.within("a", fact).satisfies(parseClause(`a ${range}`))),
            arguments[1].map(text => versions.parse(text).key)]"""
    truths, keys = home.execute_script(script, cases, texts)
    for (fact, written), truth in zip(cases, truths, strict=True):
        assert truth == Fact.within("a", fact).satisfies(parse_clause(f"a {written}")), (fact, written)
    assert set(truths) == {True, False, None}
    key_of = dict(zip(texts, keys, strict=True))
    assert sorted(texts, key=key_of.get) == sorted(texts, key=Version)


def test_the_corpus_s_errors_are_ranked_as_diagnose_ranks_them(home, index):
    paths = [*CORPUS.glob("reports/*/report.md"), *CORPUS.glob("environments/*/error.txt")]
    texts = [TENSORRTX, *filter(str.strip, (path.read_text(encoding="utf-8") for path in sorted(paths)))]
    found = answers(home, texts)
    for text, answer in zip(texts, found, strict=True):
        assert [item[:2] for item in answer["items"]] == outcomes(diagnose_log(log_of(text, index), index)), text
    assert sum(bool(answer["items"]) for answer in found) > 100


def test_the_tensorrtx_error_shows_the_record_that_names_the_tags(box):
    assert ask(box, TENSORRTX) == ["tensorrtx/missing-batch-norm", "tensorrtx/yolov5-old-weights"]
    assert "yolov5-v3.1" in shown(box)
    assert not INTERNAL_NAME.search(shown(box))
    assert ask(box, "Assertion failed: scale_1") == ["tensorrtx/missing-batch-norm", "tensorrtx/yolov5-old-weights"]


def test_a_removed_name_is_answered_from_its_library_s_history_alone(box):
    loaded = "return [...document.scripts].flatMap(each => each.src.match(/names\\/(.*)\\.js/)?.[1] ?? [])"
    reload(box)
    assert box.execute_script(loaded) == []
    for text in (ROMBERG, "scipy.integrate.romberg", "romberg scipy", "from scipy.integrate import romberg"):
        assert ask(box, text) == ["api/scipy/scipy.integrate.romberg"]
        assert all(part in shown(box) for part in ("removed scipy.integrate.romberg in 1.15", "Use scipy <1.15"))
    assert box.execute_script(loaded) == ["scipy"]
    assert ask(box, "np.float")[0] == "api/numpy/numpy.float"
    assert links(box)[0] == "removals/numpy.html"
    assert ask(box, "scipy.integrate.no_such_name") == []
    assert "this is none of them" in shown(box)


def test_missing_names_are_told_as_diagnose_tells_them(home, index):
    chance = random.Random(21)
    wordings = {
        "package": ["ModuleNotFoundError: No module named '{0}.{1}'"],
        "module": [
            "ImportError: cannot import name '{1}' from '{0}'",
            "AttributeError: module '{0}' has no attribute '{1}'",
        ],
        "class": ["AttributeError: '{0}' object has no attribute '{1}'"],
        "def": ["TypeError: {0}() got an unexpected keyword argument '{1}'"],
    }
    texts = []
    for library in ("numpy", "scipy", "pillow"):
        history = index.history.file(library)
        modules = ("acme", *history.modules[:1])
        frame = "".join(f'File "/venv/site-packages/{module}/a.py", line 1\n' for module in modules)
        for change in chance.sample(history.changes, 15):
            error = chance.choice(wordings[change.kind]).format(change.owners.split()[0], change.names.split()[0])
            stated = f"\n{library} {chance.choice(history.releases.split()).partition('=')[2]}"
            texts.append(chance.choice(["", frame]) + error + chance.choice(["", stated]))
    found = answers(home, texts)
    for text, answer in zip(texts, found, strict=True):
        report = diagnose_log(log_of(text, index), index)
        assert answer["items"] == [[each.id, each.severity, each.title] for each in report.findings + report.leads], (
            text
        )
    assert sum(bool(answer["items"]) for answer in found) > 15


VERSIONS = [
    ("pandas 2.1", "pandas/numpy-2-abi", "packages/pandas.html", "Python 3.9, 3.10, 3.11, 3.12"),
    ("opencv 4.9", "opencv/numpy-2-abi", "packages/opencv.html", "opencv <4.10.0.84"),
    ("torchvision 0.18", "pairings/torchvision", "releases/torch/2.3.html", "goes with torch ==2.3.*"),
    ("torch==2.3.1", "pairings/torch-python", "releases/torch/2.3.html", "torchvision ==0.18.*"),
    ("python 3.12", "gputil/python-3-12-distutils", "packages/python.html", "Python 3.12"),
    ("RTX 5090", "torch/blackwell-needs-cuda-12-8", "releases/gpu/12.0.html", "compute capability 12.0"),
    ("cuda 12.1", "pairings/torch-driver", "releases/torch/2.5.html", "torch 2.3 has a build for CUDA 12.1"),
    ("JetPack 6", "torch/jetson-cpu-build", "releases/jetpack/6.2.html", "JetPack 6.0"),
    ("pip install numpy==2.0.2 pandas==1.5.3", "pandas/numpy-2-abi", "packages/numpy.html", "Broken"),
]


def test_versions_are_versions(box, site):
    for text, wanted, page, said in VERSIONS:
        assert wanted in ask(box, text), text
        assert page in links(box), text
        assert said in shown(box), text
        assert not INTERNAL_NAME.search(box.execute_script("return results.textContent")), text
        assert all((site / urlsplit(link).path).is_file() for link in links(box)), text
    assert ask(box, "pandas 2.1")[0] == "pandas/numpy-2-abi"
    assert "pandas/numpy-2-abi" not in ask(box, "pandas 2.3")
    assert "torch/blackwell-needs-cuda-12-8" not in ask(box, "RTX 4090")
    ask(box, "onnxruntime 1.16")
    assert "onnxruntime-gpu ==1.27" not in box.execute_script("return results.textContent")


def test_several_versions_are_judged_together_and_never_cleared(box):
    for text in ("does pandas 1.5 work with numpy 2?", "numpy: 2.0.2\r\npandas: 1.5.3"):
        assert ask(box, text)[0] == "pandas/numpy-2-abi"
        assert "Broken 1 finding" in shown(box)
    found = ask(box, "tensorflow 2.15 python 3.12")
    assert found[0] == "releases/tensorflow"
    assert "gputil/python-3-12-distutils" not in found
    assert ask(box, "torch 2.3.1\nRTX 5090")[0] == "torch/blackwell-needs-cuda-12-8"
    assert "This is no verdict" in shown(box)
    assert ask(box, "torch 2.3.1+cu121\nRTX 5090")[0] == "torch/blackwell-needs-cuda-12-8"
    assert "1 finding" in shown(box)


def test_an_installer_s_error_is_left_to_the_command(box):
    build = "ModuleNotFoundError: No module named 'torch'\nERROR: Failed building wheel for acme"
    for text in (build, "ERROR: No matching distribution found for torch==1.13.1"):
        assert ask(box, text) == []
        assert "comes from an installer" in shown(box)
        assert commands(box)[0] == "compatcheck diagnose error.log"


def test_an_operator_leads_to_its_row(box):
    for text in ("[ONNXRuntimeError] : 9 : Could not find an implementation for GridSample(20) node", "GridSample"):
        ask(box, text)
        assert links(box)[0] == "operators/onnx.html#op-GridSample"
    box.find_element("css selector", "#results a").click()
    assert "GridSample" in box.find_element("css selector", ":target").text


def test_a_repository_comes_before_the_package_of_its_name(box):
    assert ask(box, "yolov5")[0].startswith("yolov5/")
    assert links(box)[0] == "packages/git_ultralytics_yolov5.html"
    assert "packages/yolov5.html" in links(box)


def test_no_answer_holds_an_internal_name_and_every_link_has_its_page(home, site):
    script = """
        const { entries, facts: { Stack }, loading } = compatcheck, core = loading.core();
        const texts = entries.all.flatMap(entry => (entry.rows ?? [undefined]).slice(0, 30).map(row => {
            const { cause, applies, fixes } = entries.finding(entry, { row, unknown: [] }, "undecided", new Stack());
            return [entry.title, cause, applies, ...fixes].join(" ");
        }));
        const pages = [...core.companions.map(each => each.href), ...Object.values({ ...core.pages }),
            ...Object.values(core.history.removals)];
        return [texts, pages]"""
    texts, pages = home.execute_script(script)
    assert [text for text in texts if INTERNAL_NAME.search(text)] == []
    assert [page for page in pages if not (site / page).is_file()] == []


def test_an_error_is_never_searched_by_its_words(box):
    assert ask(box, "No module named 'numpy'") == ["missing/numpy"]
    assert "pip install numpy" in commands(box)
    example = box.find_element("id", "query").get_attribute("placeholder")
    for text in (example, "numpy.dtype size changed"):
        assert ask(box, text)[0] == "numpy/2-0-extension-built-for-numpy-1"
    for text in (
        "KeyError: 0",
        "No module named 'my_secret'",
        "my_secret requires numpy>=2, but you have it not",
    ):
        assert ask(box, text) == []
        assert "Not explained" in shown(box)
        assert commands(box)[0] == "compatcheck diagnose error.log"
        assert "manual/lab.html#from-a-bug-report-to-a-record" in links(box)
        assert "my_secret" not in box.execute_script("return results.innerHTML + location.href")
    ask(box, f"{BROKEN_PINS}KeyError: 0")
    assert "paste it alone" in shown(box)
    button = box.find_element("css selector", "#results .command button")
    button.click()
    assert box.execute_async_script("setTimeout(() => arguments[1](arguments[0].textContent), 200)", button) != "Copy"


def test_the_commands_that_the_box_offers_run(home, cli, make_environment, tmp_path):
    make_environment({"acme": "1.0", "gadget": "2.0"}, tmp_path / ".venv")
    for name in ("packages.txt", "requirements.txt"):
        (tmp_path / name).write_text(BROKEN_PINS)
    frames = 'File "/a/site-packages/acme/__init__.py", line 1, in <module>\n    from gadget import Gizmo\n'
    error = "ImportError: cannot import name 'Gizmo' from 'gadget'"
    (tmp_path / "error.log").write_text(f"Traceback (most recent call last):\n  {frames}{error}\n")
    script = """
        return [...document.querySelectorAll("template")].map(each => each.content.querySelector("pre").textContent)"""
    offered = home.execute_script(script)
    assert len(offered) == 5
    for command in offered:
        result = cli(*shlex.split(command)[1:])
        assert result.status in (0, 1), result.err
    assert list(tmp_path.glob("data/records/*/*.toml"))


def test_back_restores_the_results(box):
    for text in (BROKEN_PINS, "pandas 2.1"):
        before = ask(box, text)
        box.find_element("css selector", "#results [data-id] a").click()
        assert box.current_url.endswith("records/pandas/numpy-2-abi.html")
        box.back()
        assert [item.get_attribute("data-id") for item in answered(box)[:2]] == before[:2]
        assert box.find_element("id", "query").get_property("value") == text


def test_only_known_names_and_versions_go_into_the_address(box):
    for text, fragment in [
        ("Pandas 2.1", "q=pandas+2.1"),
        (BROKEN_PINS, ""),
        (ROMBERG, ""),
        ("torch 2.3\nRTX 5090", ""),
        ("numpy my_secret", ""),
        ("my_secret.DataFrame.append pandas", ""),
        ("torch==2.3.1+my.secret", "q=torch%3D%3D2.3.1"),
        ("scipy.integrate.romberg", "q=scipy.integrate.romberg"),
    ]:
        paste(box, text)
        assert urlsplit(box.current_url)[3:] == ("", fragment)
    address = box.current_url
    box.get("about:blank")
    box.get(address)
    answered(box)
    assert "in 1.15" in shown(box)
    paste(box, "")
    box.find_element("link text", "pandas 2.1").click()
    assert answered(box)[0].get_attribute("data-id") == "pandas/numpy-2-abi"


def test_search_by_keyboard_under_a_sub_path(browser, site):
    with serving(partial(SimpleHTTPRequestHandler, directory=site.parent)) as address:
        browser.get(f"{address}/sub%20path/index.html")
        assert paste(browser, ROMBERG)
        paste(browser, "")
        browser.find_element("id", "query").send_keys("sklearn")
        answered(browser)
        browser.switch_to.active_element.send_keys(Keys.TAB)
        browser.switch_to.active_element.send_keys(Keys.ENTER)
        assert browser.find_element("tag name", "h1").text == "scikit-learn"
        assert browser.get_log("browser") == []


def test_the_reader_s_text_stays_text(box):
    for text in (
        MARKUP,
        f"{ROMBERG} {MARKUP}",
        f"numpy==2.0.2\n{MARKUP[9:]}",
        "__proto__==1\nconstructor==1",
        "toString",
    ):
        ask(box, text)
        assert box.find_elements("css selector", "#search img, #search script") == []
    assert MARKUP in paste(box, MARKUP)[0].text


def test_hostile_texts_are_answered_and_a_huge_one_is_refused(home):
    pieces = ["a", " ", "a.", "(", '"\\', "a==1,", "a>=1\n", "Error: ", "No module named 'a.", "x.py:1 ", "\\\n"]
    deep = "a==1; " + "(" * 900 + "\nb==1"
    found = answers(home, [deep, *(f"numpy==2\n{piece * (20_000 // len(piece))}\nsix" for piece in pieces)])
    assert {answer["kind"] for answer in found} == {"list", "error"}
    assert found[0]["verdict"] == "undecided"
    huge = """
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", "a".repeat(1_000_001));
        return query.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }))"""
    assert home.execute_script(huge) is False
    assert "1,000,000 characters" in shown(home)


def test_what_is_no_list_gets_no_verdict(home):
    others = [
        '[[package]]\nname = "numpy"\nversion = "2.0.2"',
        "package:\n- name: pandas\n  dependencies:\n    numpy: '>=2'",
        "It worked yesterday.\nNow it does not.",
        "hello\nworld",
    ]
    assert [(answer["kind"], answer["verdict"]) for answer in answers(home, others)] == [("refused", None)] * 4


def test_data_that_cannot_be_loaded_gives_no_verdict(home, site):
    file = site / "static/box/data/names/scipy.js"
    reload(home)
    hidden = file.rename(file.with_suffix(".hidden"))
    try:
        assert ask(home, ROMBERG) == []
    finally:
        hidden.rename(file)
    assert "could not be loaded" in shown(home)
    assert all("scipy.js" in entry["message"] for entry in home.get_log("browser"))
    assert ask(home, ROMBERG)


@pytest.mark.parametrize(("scheme", "width"), [("light", WIDE), ("dark", NARROW)])
def test_axe_finds_nothing_in_the_answers(home, scheme, width):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    home.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    set_width(home, width)
    home.execute_script(tool_file("axe.min.js").read_text(encoding="utf-8"))
    run = """axe.run("#search", {preload: false, resultTypes: ["violations"]})
        .then(found => arguments[0](found.violations.map(each => [each.id, each.nodes[0].html])))"""
    for text in (f"{BROKEN_PINS}torch==2.1.0\nh5py\n?", "KeyError: 0", "torchvision 0.18"):
        paste(home, text)
        assert home.execute_async_script(run) == [], text


def test_the_home_page_is_under_300_kb_with_all_that_it_loads(home, site):
    reload(home)
    script = "return [...document.querySelectorAll('[src], [rel=stylesheet]')].map(each => each.src || each.href)"
    loaded = {"index.html", *(address.partition("sub%20path/")[2] for address in home.execute_script(script))}
    assert "static/box/box.js" in loaded
    assert sum(len(gzip.compress((site / name).read_bytes())) for name in loaded) < 300_000
