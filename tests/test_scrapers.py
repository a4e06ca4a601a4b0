import os
import tomllib

import pytest
from httpx_retries import Retry
from typer.testing import CliRunner

from compatcheck._knowledge.load import load_folder
from compatcheck_scrapers import _refresh
from compatcheck_scrapers.__main__ import app
from conftest import ROOT, record, write_data
from upstream import saved_page, serving


def pipes(*rows):
    lines = [rows[0], "|".join("-" for _ in rows[0].split("|")), *rows[1:]]
    return "".join(f"|{line}|\n" for line in lines) + "\n"


def list_table(*rows):
    items = ("   * - " + "\n     - ".join(row.split("|")) + "\n" for row in rows)
    return ".. list-table::\n   :header-rows: 1\n\n" + "".join(items) + "\nText.\n"


VISION = pipes("`torch`|`torchvision`", "`main`|`main`", "`2.3`|`0.18`", "`<=1.0`|`0.2`")
RULE = "+---+---+---+---+---+\n"

# A source, a small page in the shape of each of its own, and every row that one of its tables must then have.
SMALL = {
    "torch": (
        [
            pipes(
                "PyTorch version|Python|Stable CUDA|Experimental CUDA|Stable ROCm",
                "2.9|>=3.10, <=(3.14, 3.14t)|CUDA 12.6 (CUDNN 9.1)|--|ROCm 6.4",
            )
            + "For Release 2.9 and 2.10:\n\n"
            + pipes("CUDA|architectures supported for Linux x86", "12.6.3|Volta(7.0), Hopper(9.0+PTX)")
        ],
        {
            "torch-python": ["torch ==2.9.*: python >=3.10,<3.15"],
            "torch-builds": ["torch ==2.9.*: cu126 rocm6.4"],
            "torch-gpus": [
                f"torch =={n}.* build:torch.wheel ==12.6.* host:arch ==x86_64: 7.0 9.0+PTX" for n in ("2.9", "2.10")
            ],
        },
    ),
    "torch_commands": (
        [
            "### v2.0.1\n```\npip install torch==2.0.1 torchvision==0.15.2 --index-url https://example.org/cu118\n"
            "pip install torch==2.0.0+cu117 torchvision==0.15.1\n```\n"
        ],
        {"torch-sets": ["torch ==2.0.1: 0.15.2; cu118"]},
    ),
    "torchvision": ([VISION], {"torchvision": ["torchvision ==0.18.*: torch ==2.3.*"]}),
    "torchaudio": (
        [list_table("``PyTorch``|``TorchAudio``", "``2.0.1``|``2.0.2``", "``2.0.0``|``2.0.1``")],
        {"torchaudio": ["torchaudio ==2.0.*: torch ==2.0.*"]},
    ),
    "torchtext": (
        [
            '.. csv-table:: Versions\n   :header: "PyTorch version", "torchtext version", "Python"\n\n'
            '   nightly build, main, "3.8"\n   2.3.0, 0.18.0, ">=3.8, <=3.11"\n\nText.\n'
        ],
        {"torchtext": ["torchtext ==0.18.*: torch ==2.3.*"]},
    ),
    "torchcodec": (
        [pipes("torchcodec|torch", "0.12|>=2.11") + pipes("torchcodec|torch", "0.0.3|2.4")],
        {"torchcodec": ["torchcodec ==0.0.3: torch ==2.4.*", "torchcodec ==0.12.*: torch >=2.11"]},
    ),
    "lightning": (
        [list_table("``pytorch_lightning``|``torch``", "2.5|≥2.1 (▼ 2.9)")],
        {
            "lightning": ["pytorch-lightning ==2.5.*: torch >=2.1"],
            "lightning-tested": ["pytorch-lightning ==2.5.*: torch >=2.1,<2.10"],
        },
    ),
    "tensorflow": (
        [
            "".join(
                f"### {system}\n\n#### GPU\n\n<table>\n<tr><th>Version</th><th>Python version</th><th>cuDNN</th>"
                f"<th>CUDA</th></tr>\n<tr><td>tensorflow-2.16.1</td><td>3.9-3.12</td><td>8.9</td><td>{cuda}</td></tr>\n"
                "</table>\n\n"
                for system, cuda in (("Linux", "12.3"), ("macOS", "8"))
            )
        ],
        {"tensorflow-cuda": ["tensorflow ==2.16.*: >=3.9,<3.13; 12.3; 8.9"]},
    ),
    "tensorflow_addons": (
        [
            pipes("TensorFlow Addons|TensorFlow|Python", "tfa-nightly|2.14|3.9", "addons-0.19.0|2.9, 2.10, 2.11|3.9")
            + pipes("TensorFlow Addons|TensorFlow|Compiler", "addons-0.19.0|2.11|GCC")
        ],
        {"tensorflow-addons": ["tensorflow-addons ==0.19.*: tensorflow >=2.9,<2.12"]},
    ),
    "onnx": (
        ["ONNX version|IR version|Opset version ai.onnx.ml|Opset version ai.onnx\n-|-|-|-\n1.1|3|1|5\n1.1.2|3|1|6\n"],
        {"onnx": ["onnx ==1.1.*: 3; 6"]},
    ),
    "onnxruntime": (
        [pipes("ONNX Runtime version|ONNX opset version|ONNX IR version", "1.10<br/>1.9|15|8", "1.7|13|7")],
        {
            "onnxruntime-ir": ["file:onnx.ir ==8: onnxruntime >=1.9"],
            "onnxruntime-opset": [f"file:onnx.opset =={n}: onnxruntime >=1.9" for n in (14, 15)],
        },
    ),
    "onnxruntime_gpu": (
        [
            pipes(
                "ONNX Runtime|CUDA|cuDNN|Notes",
                "1.19.x|12.x|9.x|Avaiable in PyPI.",
                "1.19.x|11.8|8.x|Not available in PyPI.",
                "1.17.x|12.x|8.x|",
                "1.17<br>1.16|11.8|8.2.4 (Linux)<br/>8.5 (Windows)|",
            ),
            pipes("ONNX Runtime|TensorRT", "main|10.9", "1.12-1.13|8.4"),
        ],
        {
            "onnxruntime-cuda": [
                "onnxruntime-gpu ==1.16.*: 11.8; 8",
                "onnxruntime-gpu ==1.17.*: 11.8; 8",
                "onnxruntime-gpu ==1.19.*: 12; 9",
            ],
            "onnxruntime-tensorrt": ["onnxruntime-gpu >=1.12,<1.14: 8.4"],
        },
    ),
    "onnx_tensorrt": (
        ["TensorRT 8.6 supports operators up to Opset 17.", "TensorRT 10.0 supports operators of opset 9 to opset 20."],
        {"onnx-tensorrt": ["tensorrt ==8.6.*: file:onnx.opset <=17", "tensorrt ==10.0.*: file:onnx.opset <=20"]},
    ),
    "nncf": (
        [pipes("NNCF|OpenVINO|PyTorch", "`develop`|`2026.1.0`|`2.10`", "`2.14.0`|`2024.5.0`|`2.5.1`*")],
        {"nncf": ["nncf ==2.14.0: openvino ==2024.5.* torch ==2.5.*"]},
    ),
    "openmmlab": (
        [
            pipes("MMDetection version|MMCV version", "main|mmcv>=2", r"3.3.0|mmcv>=2.0.0, \<2.2.0"),
            pipes("MMSegmentation version|MMCV version", r"1.0.0rc1|mmcv >= 2.0.0rc1, \<=2.0.0rc3>"),
            pipes("MMPose version|MMCV/MMEngine version", "0.x|mmcv-full>=1", "1.3.2|mmcv>=2.0.1, mmengine>=0.9.0"),
        ],
        {
            "mmdet": ["mmdet ==3.3.0: mmcv >=2.0.0,<2.2.0"],
            "mmsegmentation": ["mmsegmentation ==1.0.0rc1: mmcv >=2.0.0rc1,<=2.0.0rc3"],
            "mmpose": ["mmpose ==1.3.2: mmcv >=2.0.1 mmengine >=0.9.0"],
        },
    ),
    "numba": (
        [
            RULE.join(
                [
                    "",
                    "| Numba | Release date | Python | NumPy | llvmlite |\n",
                    "| 0.61.1 | NO RELEASE | | | |\n",
                    "| 0.60.0 | 2024 | 3.9.x <= version < 3.13 | 1.22 <= version < 1.27 ; | 0.43.x |\n"
                    "| | | | version == 2.0 † | |\n",
                    "| 0.53.x | 2021 | 3.6.x <= version < 3.10 | 1.15 <= version < 1.21 | 0.36.x |\n",
                    "",
                ]
            )
        ],
        {"numba": ["numba ==0.60.0: numpy >=1.22,<2.1"]},
    ),
    "scipy": (
        ["  ===  ===\n  SciPy version  NumPy versions\n  ===  ===\n  1.10  >=1.19.5, <1.26.0\n  ===  ===\n"],
        {"scipy": ["scipy ==1.10.*: numpy >=1.19.5,<1.26.0"]},
    ),
    "tensorrtx": (
        ["- For yolov5 v6.2, run `git clone -b v6.2 one` and `git clone -b yolov5-v6.2 other`\n"],
        {"tensorrtx": ["yolov5 ==6.2.*: yolov5-v6.2"]},
    ),
    "deepstream": (
        [
            "#### DeepStream 6.0.1 / 6.0 on x86 platform\n\n* [CUDA 11.4 Update 1](a)\n\n#### Other\n\n* CUDA 9.0\n\n"
            "#### DeepStream 6.0 on Jetson platform\n\n* JetPack [4.6.4](a) / [4.6](b)\n"
        ],
        {"deepstream": ["deepstream ==6.0: 11.4; 4.6.4 or 4.6", "deepstream ==6.0.1: 11.4"]},
    ),
}

# Rows that were read off the saved upstream pages.
KNOWN = {
    "torch-python": "torch ==2.8.*: python >=3.9,<3.14",
    "torch-builds": "torch ==2.7.*: cu118 cu126 cu128 rocm6.3",
    "torch-gpus": "torch ==2.13.* build:torch.wheel ==12.6.* host:arch ==aarch64: 8.0 9.0",
    "torch-sets": "torch ==2.11.0: 0.26.0; 2.11.0; cpu cu126 cu128 cu130 rocm7.2",
    "torchvision": "torchvision ==0.4.3: torch ==1.3.*",
    "torchaudio": "torchaudio ==0.13.*: torch ==1.13.*",
    "torchtext": "torchtext ==0.18.*: torch ==2.3.*",
    "torchcodec": "torchcodec ==0.8.*: torch ==2.9.*",
    "lightning": "pytorch-lightning ==2.2.*: torch >=1.13",
    "lightning-tested": "pytorch-lightning ==2.4.*: torch >=2.1,<2.7",
    "tensorflow-cuda": "tensorflow ==2.10.*: >=3.7,<3.11; 11.2; 8.1",
    "tensorflow-addons": "tensorflow-addons ==0.22.*: tensorflow >=2.12,<2.15",
    "onnx": "onnx ==1.22.*: 13; 27",
    "onnxruntime-ir": "file:onnx.ir ==10: onnxruntime >=1.18",
    "onnxruntime-opset": "file:onnx.opset ==17: onnxruntime >=1.12",
    "onnxruntime-cuda": "onnxruntime-gpu ==1.18.*: 11.8; 8",
    "onnxruntime-tensorrt": "onnxruntime-gpu ==1.22.*: 10.9",
    "onnx-tensorrt": "tensorrt ==10.0.*: file:onnx.opset <=20",
    "nncf": "nncf ==2.14.1: openvino ==2024.6.* torch ==2.5.*",
    "mmdet": "mmdet ==3.1.0: mmcv >=2.0.0,<2.1.0 mmengine >=0.7.1,<1.0.0",
    "mmsegmentation": "mmsegmentation ==1.0.0rc4: mmcv ==2.0.0rc3 mmengine >=0.1.0",
    "mmpose": "mmpose ==0.29.0: mmcv >=1.3.8,<1.7.0",
    "numba": "numba >=0.55.0,<=0.55.1: numpy >=1.18,<1.22",
    "numba-built": "numba ==0.47.*: >=3.5,<3.9; 0.30",
    "scipy": "scipy ==1.16.*: numpy >=1.25.2,<2.6.0",
    "tensorrtx": "yolov5 ==3.1.*: yolov5-v3.1",
    "deepstream": "deepstream ==7.1: 22.04; 12.6; 10.3; 535.183.06 or 560.35.03; 6.1",
}


@pytest.fixture
def scrape(tmp_path, monkeypatch):
    """Run the command against a loopback server, which gives these answers in turn or asks one function."""
    monkeypatch.setattr("compatcheck._system.http.DOWNLOAD_RETRY", Retry(total=2))

    def run(sources, *answers):
        queue = [answer.encode() if isinstance(answer, str) else answer for answer in answers]
        with serving(answers[0] if callable(answers[0]) else lambda path: queue.pop(0)) as address:
            return CliRunner().invoke(app, [*sources.split(), "--data", str(tmp_path), "--base-url", address])

    return run


def rows(folder, name):
    found = tomllib.loads((folder / "scraped" / f"{name}.toml").read_text())["rows"]
    cells = [[value if isinstance(value, str) else " ".join(value) for value in row.values()] for row in found]
    return [f"{when}: {'; '.join(rest)}" for when, *rest in cells]


@pytest.mark.parametrize("source", _refresh.SOURCES)
def test_each_source_reads_a_page_of_its_shape(scrape, tmp_path, source):
    pages, expected = SMALL[source]
    result = scrape(source, *("\ufeff" + page.replace("\n", "\r\n") for page in pages))
    assert result.exit_code == 0, result.output
    assert {name: rows(tmp_path, name) for name in expected} == expected


@pytest.mark.parametrize("source", _refresh.SOURCES)
def test_each_source_refuses_a_page_without_its_table(scrape, tmp_path, source):
    result = scrape(source, lambda path: b"# Moved\n\n|a|b|\n|-|-|\n|1|2|\n")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert result.stderr.startswith(f"{source}: found no ")


def test_saved_pages_give_the_known_rows(scrape, tmp_path, shared):
    result = scrape(" ".join(_refresh.SOURCES), lambda path: saved_page(shared / "upstream/pages", path))
    assert result.exit_code == 0, result.output
    assert {path.stem for path in (tmp_path / "scraped").iterdir()} == set(KNOWN)
    assert [name for name, row in KNOWN.items() if row not in rows(tmp_path, name)] == []


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([404], "404 Not Found"),
        ([503, 503, 503], "503 Service"),
        ([pipes("torch|torchvision")], "found no table with rows"),
        ([pipes("torch|torchvision", "2.4|0.19", "soon|0.20")], "expected a version, found 'soon'"),
        ([pipes("torch|torchvision", "2.4|0.19", "2.5|0.19")], "two rows for torchvision ==0.19.* disagree"),
        ([b" " * (_refresh.LARGEST_PAGE + 1)], "larger than"),
    ],
    ids=["gone", "down", "empty", "cell", "disagreement", "size"],
)
def test_a_failure_keeps_the_last_good_data_and_the_others_go_on(scrape, tmp_path, answers, message):
    scrape("torchvision", VISION)
    before = (tmp_path / "scraped/torchvision.toml").read_bytes()
    result = scrape("torchvision scipy", *answers, *SMALL["scipy"][0])
    assert result.exit_code == 1
    assert message in result.stderr
    assert "### scipy" in result.stdout
    assert "keep their last good data: torchvision" in result.stdout
    assert (tmp_path / "scraped/torchvision.toml").read_bytes() == before


def test_a_passing_fault_is_retried(scrape):
    assert scrape("torchvision", 503, VISION).exit_code == 0


def test_the_summary_names_each_change_and_dropped_rows_stay(scrape, tmp_path):
    scrape("torchvision", pipes("torch|torchvision", "2.3|0.18", "1.8|0.9"))
    page = pipes("torch|torchvision", "2.4|0.19", ">=2.3|0.18")
    assert scrape("torchvision", page).stdout.splitlines() == [
        "### torchvision",
        "- Added `torchvision ==0.19.*`: `needs torch ==2.4.*`",
        "- Changed `torchvision ==0.18.*`: `needs torch >=2.3` (was `needs torch ==2.3.*`)",
        "- Kept `torchvision ==0.9.*`, which upstream no longer lists",
    ]
    assert [row.split()[1] for row in rows(tmp_path, "torchvision")] == ["==0.9.*:", "==0.18.*:", "==0.19.*:"]
    assert scrape("torchvision", page).stdout == "No table changed.\n"


def test_a_correction_survives_a_scrape(scrape, tmp_path):
    (tmp_path / "pairings").mkdir()
    (tmp_path / "pairings/torchtext.toml").write_bytes((ROOT / "data/pairings/torchtext.toml").read_bytes())
    scrape("torchtext", SMALL["torchtext"][0][0].replace("2.3.0, 0.18.0", "1.5, 0.6"))
    [pairing] = load_folder(tmp_path).entries
    assert [row.needs for row in pairing.rows if row.when == ("torchtext ==0.6.*",)] == [("torch",)]


def test_pip_lists_the_releases_and_the_summary_names_the_new_ones(scrape, tmp_path, monkeypatch):
    write_data(tmp_path, {"alpha/beta": record(["alpha <2", "beta >=1"], ["alpha >=2"])}, {"alpha": "1.0"})
    files = {
        "alpha": {"alpha-1.0-cp38-cp38-manylinux1_x86_64.whl": "", "alpha-2.0-cp312-abi3-manylinux1_x86_64.whl": ""},
        "beta": {"beta-1.0.tar.gz": "&gt;=3.14", "beta-1.1rc1-py3-none-any.whl": ""},
    }
    for name, listed in files.items():
        (tmp_path / "index" / name).mkdir(parents=True)
        links = (f'<a href="{file}" data-requires-python="{python}">{file}</a>' for file, python in listed.items())
        (tmp_path / "index" / name / "index.html").write_text("".join(links))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "index").as_uri())
    listing = tmp_path / "scraped/releases.toml"
    listing.write_text(listing.read_text() + "[pythons]\n")
    assert scrape("releases", 404).stdout == "### New releases\n- `alpha`: 2.0\n- `beta`: newly listed\n"
    pythons = tomllib.loads(listing.read_text())["pythons"]
    assert [pythons["alpha"].get(python) for python in ("3.8", "3.11", "3.13")] == ["1.0 1.0", None, "2.0 2.0"]
    assert pythons["beta"] == {"3.14": "1.0 1.0", "3.15": "1.0 1.0"}


def test_an_unknown_source_is_refused(scrape):
    result = scrape("nothing", 404)
    assert result.exit_code == 2
    assert "torchvision" in result.stderr
