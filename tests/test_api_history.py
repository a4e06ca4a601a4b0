import pytest

SITE = "/venv/lib/python3.11/site-packages"


def traceback(error, *files, source="pass"):
    frames = "".join(f'  File "{file}", line 1, in <module>\n    {source}\n' for file in ("/app/main.py", *files))
    return f"Traceback (most recent call last):\n{frames}{error}\n"


@pytest.fixture
def diagnose(cli, monkeypatch):
    monkeypatch.setenv("COMPATCHECK_RECORDS", "off")

    def run(text, *clauses):
        assumed = [word for clause in clauses for word in ("--assume", clause)]
        return cli("diagnose", "-", "--format", "json", *assumed, stdin=text).json

    return run


TRIU = f"ImportError: cannot import name 'triu' from 'scipy.linalg' ({SITE}/scipy/linalg/__init__.py)"


def test_a_removal_names_the_release_and_the_caller_and_is_planned_for(diagnose):
    report = diagnose(traceback(TRIU, f"{SITE}/gensim/matutils.py"), "scipy ==1.13.1")
    (finding,) = report["findings"]
    assert finding["title"] == "scipy removed scipy.linalg.triu in 1.13, and gensim still uses it"
    assert "The last release with it is 1.12.0" in finding["cause"]
    assert finding["subjects"] == ["gensim", "scipy"]
    assert report["plan"]["install"][0].startswith(("scipy==1.12", "scipy<1.13"))


@pytest.mark.parametrize(
    ("error", "required"),
    [
        ("AttributeError: module 'ml_dtypes' has no attribute 'float4_e2m1fn'", "ml-dtypes >=0.5."),
        ("AttributeError: `np.float_` was removed in the NumPy 2.0 release.", "numpy <2.0"),
        ("AttributeError: module 'numpy' has no attribute 'float'.", "numpy <1.24"),
        ("AttributeError: module 'collections' has no attribute 'Mapping'", "python <3.10"),
        ("AttributeError: 'FreeTypeFont' object has no attribute 'getsize'", "pillow <10.0"),
        ("ImportError: cannot import name 'cached_download' from 'huggingface_hub'", "huggingface-hub <0.26"),
        ("TypeError: AsyncClient.__init__() got an unexpected keyword argument 'proxies'", "httpx <0.28"),
        ("ModuleNotFoundError: No module named 'numpy._core'", "numpy >=1.26"),
        ("ModuleNotFoundError: No module named 'imghdr'", "python <3.13"),
    ],
)
def test_each_wording_of_a_missing_name(diagnose, error, required):
    text = traceback(error, "/venv/site-packages/victim/core.py")
    (finding,) = diagnose(text)["findings"]
    assert finding["subjects"][0] == "victim"
    assert finding["fixes"][0]["require"][0].startswith(required)


def test_a_name_that_came_back_has_a_fix_on_each_side(diagnose):
    text = traceback("AttributeError: module 'numpy' has no attribute 'bool'.")
    fixes = diagnose(text, "numpy ==1.26.4")["findings"][0]["fixes"]
    assert [fix["require"] for fix in fixes[:2]] == [["numpy <1.24"], ["numpy >=2.0.0"]]


def test_an_unnamed_constructor_is_taken_from_the_source_line(diagnose):
    text = traceback("TypeError: __init__() got an unexpected keyword argument 'proxies'", source="httpx.Client(**a)")
    assert diagnose(text, "httpx ==0.28.1")["findings"][0]["id"] == "api/httpx/client.__init__.proxies"


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        (traceback("AttributeError: module 'numpy' has no attribute 'arrray'"), []),
        (traceback("AttributeError: module 'numpy' has no attribute 'array'"), []),
        (traceback("ModuleNotFoundError: No module named 'numpy._core'; 'numpy' is not a package"), []),
        (traceback("AttributeError: partially initialized module 'numpy' has no attribute 'float'"), []),
        (traceback("AttributeError: module 'numpy' has no attribute 'float'", "/app/numpy.py"), []),
        (traceback(TRIU.replace(SITE, "/app")), []),
        (traceback(TRIU, f"{SITE}/scipy/stats/_stats.py"), []),
        (traceback(TRIU), ["scipy ==1.11.4"]),
        (traceback("ModuleNotFoundError: No module named 'distutils'", f"{SITE}/victim/core.py"), []),
        (traceback("TypeError: Client.__init__() got an unexpected keyword argument 'proxies'"), []),
        ("UserWarning: no fast path: module 'numpy' has no attribute 'float'", []),
    ],
)
def test_silence_where_the_version_is_not_the_cause(diagnose, text, clauses):
    report = diagnose(text, *clauses)
    assert (report["findings"], report["leads"], report["headline"]) == ([], [], "not explained")


def test_a_submodule_that_may_not_have_been_imported_is_only_a_lead(diagnose):
    text = traceback("AttributeError: module 'importlib' has no attribute 'metadata'")
    report = diagnose(text)
    assert (report["findings"], [lead["missing"] for lead in report["leads"]]) == ([], [["python"]])
    assert diagnose(text, "python ==3.7.9")["verdict"] == "broken"


def test_a_record_outranks_the_history(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPATCHECK_RECORDS", "off")
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "triu.toml").write_text(
        'title = "t"\ncause = "c"\nstage = "import"\nwhen = ["scipy >=1.13"]\nconclusive = true\n'
        'signatures = ["cannot import name \'triu\'"]\nfixes = [{ require = ["scipy <1.13"] }]\n'
        'sources = ["https://example.org/1"]\n'
    )
    assert cli("diagnose", "-", "--data", "own", "--format", "json", stdin=traceback(TRIU)).ids == ["triu"]


@pytest.mark.parametrize(
    ("asker", "error", "verdict"),
    [
        (
            "site-packages/alpha",
            "ImportError: cannot import name 'x' from 'beta' (/v/site-packages/beta/a.py)",
            "broken",
        ),
        ("site-packages/alpha", "ModuleNotFoundError: No module named 'beta.gone'", "broken"),
        ("site-packages/alpha", "AttributeError: module 'beta' has no attribute 'x'", "undecided"),
        ("site-packages/alpha", "ImportError: cannot import name 'x' from 'beta' (/me/beta.py)", None),
        ("site-packages/alpha", "ModuleNotFoundError: No module named 'beta'", None),
        ("site-packages/alpha", "ModuleNotFoundError: No module named 'google.beta'", None),
        ("site-packages/beta", "ModuleNotFoundError: No module named 'beta.gone'", None),
        ("my-project", "ModuleNotFoundError: No module named 'beta.gone'", None),
    ],
)
def test_two_installed_packages_are_named_without_a_history(cli, asker, error, verdict):
    report = cli("diagnose", "--format", "json", stdin=f'File "/v/{asker}/a.py", line 1, in <module>\n{error}').json
    blamed = [(each["severity"], each["subjects"]) for each in report["findings"] + report["leads"]]
    assert blamed == ([(verdict, ["alpha", "beta"])] if verdict else [])


def test_a_removal_in_a_patch_is_dated_to_that_patch(diagnose):
    error = "ImportError: cannot import name 'AlignedViewMixin' from 'anndata._core.aligned_mapping'"
    assert diagnose(error)["findings"][0]["title"] == "anndata removed AlignedViewMixin in 0.10.9"
    assert diagnose(error, "anndata ==0.10.8")["findings"] == []


@pytest.mark.parametrize(
    ("states", "title"),
    [
        ("+1.0 -2.0", "kit removed kit.gizmo between 1.0.4 and 2.0.3"),
        ("-1.0 +2.0", "kit.gizmo arrived by kit 2.0.3"),
        ("+1.0 -2.0.4", "kit removed kit.gizmo in 2.0.4"),
        ("-1.0 +2.0.4", "kit.gizmo arrived in kit 2.0.4"),
    ],
)
def test_a_change_is_put_in_a_release_only_if_that_one_was_read(cli, tmp_path, states, title):
    (tmp_path / "own/api").mkdir(parents=True)
    (tmp_path / "own/api-libraries.toml").write_text('[libraries]\nkit = { modules = ["kit"] }\n')
    (tmp_path / "own/api/kit.txt").write_text(
        f"releases\t1.0=1.0.4 2.0=2.0.3 2.0.4=2.0.4\nmodule\tkit\t{states}\tgizmo"
    )
    error = "ImportError: cannot import name 'gizmo' from 'kit'"
    assert cli("diagnose", "--data", "own", "--format", "json", stdin=error).json["findings"][0]["title"] == title


def test_tensorflows_keras_is_unknown_beside_tf_keras(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPATCHECK_RECORDS", "off")
    (tmp_path / "app.py").write_text("from tensorflow.keras.layers import LocallyConnected2D\n")
    command = ["inspect", str(tmp_path / "app.py"), "--format", "json", "--assume", "tensorflow ==2.17.1"]
    missing = "api/tensorflow/tensorflow.keras.layers.locallyconnected2d"
    assert missing in cli(*command).ids
    assert missing not in cli(*command, "--assume", "tf-keras ==2.17.0").ids
