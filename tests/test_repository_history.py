"""Repositories that are on no index: their history from a clone, and when an error is taken to be theirs."""

import os
import subprocess

import pytest

from compatcheck._checks.errors.missing_names import missing_names
from compatcheck._checks.errors.versions import facts_for
from compatcheck._checks.names.repositories import repository_finding
from compatcheck._inputs.logs.log import log_of
from compatcheck._knowledge.history import histories, library_modules, library_of
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.errors import CompatcheckError
from compatcheck._model.evaluate import Evaluator
from compatcheck_scrapers.api_history import refresh_api_history

SCALE_COORDS = "ImportError: cannot import name 'scale_coords' from 'utils.general' ({}/utils/general.py)"
NO_DATASETS = "ModuleNotFoundError: No module named 'utils.datasets'"


def traceback(error, *files):
    return "Traceback (most recent call last):\n" + "".join(f'  File "{file}", line 1\n' for file in files) + error


def title(text):
    index = open_index()
    log = log_of(text, index)
    (missing,) = missing_names(log, index.document("errors"), ())
    frames = [frame.path for frame in missing.traceback.frames] if missing.traceback else []
    evaluator = Evaluator(facts_for(log, index, None), index.aliases)
    finding = repository_finding(missing, frames, missing.loaded_from, index, evaluator)
    return finding and finding.title


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SCALE_COORDS.format("/content/yolov5"), "YOLOv5 removed utils.general.scale_coords after v6.2"),
        (SCALE_COORDS.format("/hub/ultralytics_yolov5_master"), "YOLOv5 removed utils.general.scale_coords after v6.2"),
        (traceback(NO_DATASETS, r"C:\work\YOLOv5-master\track.py"), "YOLOv5 removed utils.datasets after v6.1"),
        (
            "ImportError: cannot import name 'LazyConfig' from 'detectron2.config'",
            "detectron2.config.LazyConfig arrived in detectron2 after v0.4",
        ),
        (
            traceback("ModuleNotFoundError: No module named 'comfy.ldm.flux'", "/ComfyUI/custom_nodes/a/b.py"),
            "comfy.ldm.flux arrived in ComfyUI after the commit of 2024-08-01",
        ),
    ],
)
def test_a_name_that_a_repository_lost_or_gained(text, expected):
    assert title(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        NO_DATASETS,
        traceback(NO_DATASETS, "/home/me/yolov7/track.py"),
        traceback(NO_DATASETS, "/home/me/yolov5-face/track.py"),
        traceback(SCALE_COORDS.format("/home/me/mine"), "/home/me/yolov5/track.py"),
        traceback("ModuleNotFoundError: No module named 'utils.dataloaders'", "/home/me/yolov5/models/common.py"),
        traceback("ModuleNotFoundError: No module named 'utils'", "/home/me/yolov5/track.py"),
        "YOLOv5 v6.0-12-gabcdef0\n" + traceback(NO_DATASETS, "/home/me/yolov5/track.py"),
    ],
)
def test_silence_where_the_module_may_be_anyones_or_the_checkout_has_the_name(text):
    assert title(text) is None


def test_a_search_of_every_library_never_finds_a_repository():
    index = open_index()
    assert library_of(index, "utils.general") is None
    assert not [each for name in library_modules(index) for each in histories(index, name, "package", "google_utils")]


@pytest.fixture
def history_of(tmp_path):
    """The history of a repository in which each of these commits, given as its files and its tag, is a month apart."""

    def run(commits, more=""):
        clone = tmp_path / "clone"
        (clone / "utils").mkdir(parents=True)
        git = ["git", "-C", clone, "-c", "user.name=a", "-c", "user.email=a@example.org"]
        subprocess.run([*git, "init", "-q"], check=True)
        for month, (files, tag) in enumerate(commits, 1):
            for path, text in files.items():
                (clone / path).write_text(text)
            dated = os.environ | {"GIT_COMMITTER_DATE": f"2024-0{month}-05T12:00:00"}
            for command in (["add", "."], ["commit", "-qm", "next"], *([["tag", tag]] if tag else [])):
                subprocess.run([*git, *command], check=True, env=dated)
        repository = f'{{ title = "Kit", modules = ["utils"], folder = "kit"{more} }}'
        (tmp_path / "api-libraries.toml").write_text(
            f'[libraries."git+acme+kit"]\nmodules = []\nrepository = {repository}\n'
        )
        refresh_api_history(tmp_path, tmp_path / "cache", ["git:Acme/Kit"], print, clone)
        return (tmp_path / "api/git+acme+kit.txt").read_text().splitlines()

    return run


def test_tags_and_then_the_main_branch_are_read(history_of):
    commits = [({"utils/a.py": "x = y = 1"}, "v1.0"), ({"utils/a.py": "y = 1"}, "v2.0"), ({"utils/a.py": ""}, "demo")]
    assert history_of(commits) == [
        "releases\t1.0=1.0 2.0=2.0 2.0.1=2.0.post1",
        "module\tutils.a\t+1.0 -2.0\tx",
        "module\tutils.a\t+1.0 -2.0.1\ty",
    ]


def test_a_version_file_stands_in_for_tags(history_of):
    commits = [({"utils/a.py": "x = 1"}, ""), ({"utils/a.py": "", "v.py": '__version__ = "0.3"'}, "")]
    assert history_of(commits, ', version_file = "v.py"')[1:] == ["module\tutils.a\t+0.0.0.20240105 -0.3\tx"]


def test_a_clone_without_tags_is_refused(history_of):
    with pytest.raises(CompatcheckError, match="fetch its tags"):
        history_of([({"utils/a.py": ""}, "")])
