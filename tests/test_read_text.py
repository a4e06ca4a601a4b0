import pytest

from compatcheck._inputs.logs.text import read_text
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.clause import parse_clause


@pytest.fixture(scope="module")
def index():
    return open_index()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I use PyTorch 1.9 and numpy==1.26.4.", {"torch": "1.9", "numpy": "1.26.4"}),
        (
            "- **ONNX Runtime version**: v1.17.1\n| `sklearn` | 1.6.0 |",
            {"onnxruntime": "1.17.1", "scikit-learn": "1.6.0"},
        ),
        ("### Tensorflow Version\n\n2.7.1", {"tensorflow": "2.7.1"}),
        ("环境是torch2.1.0，python版本3.10", {"torch": "2.1.0", "python": "3.10"}),  # noqa: RUF001
        ("- PyTorch version: [e.g. 1.9.0]: 2.9.0\n- Python version: [e.g. 3.8]", {"torch": "2.9.0"}),
        ("<!-- torch 1.0.0 -->\ntorch>=2.1, numpy<2.0, my-python 3.2, torch 0.5s", {}),
        ("I tried numpy 1.26.4 and torch 2.0.1, but I have numpy 2.1.0. It worked with jax 0.4.1.", {"numpy": "2.1.0"}),
        ("TypeError: this is not possible in pandas 2.0\nPlease install torch 2.1 or use keras 3.0 or later", {}),
        ("Package  Version\n-------- -------\nfoo_bar  1.2\nnumpy    2.0", {"foo-bar": "1.2", "numpy": "2.0"}),
        ("foo==1.2.3\n[pip3] torch==2.4.0\nloss 1.2.3", {"foo": "1.2.3", "torch": "2.4.0"}),
        ("Name: foo\nVersion: 1.11\nSummary: x", {"foo": "1.11"}),
        ("Collecting numpy==1.0.0\nSuccessfully installed foo-1.0 numpy-2.0.2", {"foo": "1.0", "numpy": "2.0.2"}),
        ("pytorch  2.4.0  py3.11_cuda12.1_cudnn9.1.0_0  pytorch", {"torch": "2.4.0", "build:torch.cuda": "12.1"}),
        (
            "PyTorch version: 2.4.0\nCUDA used to build PyTorch: 12.1\nCUDA runtime version: 12.4.131\n"
            "GPU 0: NVIDIA RTX 6000 Ada Generation\nNvidia driver version: 550.54.15",
            {
                "torch": "2.4.0",
                "build:torch.cuda": "12.1",
                "lib:cuda": "12.4.131",
                "gpu:capability": "8.9",
                "gpu:driver": "550.54.15",
            },
        ),
        ("TorchVision: 0.12.0\nMMDetection: 2.28.1+c14dd6c", {"torchvision": "0.12.0", "mmdet": "2.28.1"}),
        ("- PyTorch version (GPU?): 2.3.0+cu121 (True)", {"torch": "2.3.0+cu121"}),
        ("| NVIDIA-SMI 550.54   Driver Version: 550.54   CUDA Version: 12.4 |", {"gpu:driver": "550.54"}),
        ("| NVIDIA-SMI 610.47   KMD Version: 610.47   CUDA UMD Version: 13.3 |", {"gpu:driver": "610.47"}),
        (
            "Ultralytics YOLOv8.0.196 🚀 Python-3.10.12 torch-2.0.1 CUDA:0 (Tesla T4, 15102MiB)",
            {"ultralytics": "8.0.196", "python": "3.10.12", "torch": "2.0.1", "gpu:capability": "7.5"},
        ),
        ("a Quadro RTX 5000", {"gpu:capability": "7.5"}),
        ("a gtx1080ti or an RTX 5090", {"gpu:capability": "6.1 or 12.0"}),
        ("Python 3.8\n/venv/lib/python3.11/os.py", {"python": "3.11"}),
        ("Python 3.11.4\n/venv/lib/python3.11/os.py", {"python": "3.11.4"}),
        ("I have onnxruntime 1.16\nonnxruntime-gpu    1.17.1", {"onnxruntime-gpu": "1.17.1"}),
        ("Numba needs NumPy 2.0 or less. Got NumPy 2.2.", {"numpy": "2.2"}),
        ("The NVIDIA driver on your system is too old (found version 11040).", {"gpu:driver": ">=450,<525"}),
    ],
)
def test_versions(index, text, expected):
    assert {subject: fact.text for subject, fact in read_text(text, index).known.items()} == expected


@pytest.mark.parametrize(
    ("text", "clause", "truth"),
    [
        ("torch 1.9", "torch >=1.9,<1.10", True),
        ("torch 1.9", "torch >=1.9.1", None),
        ("torch 1.9", "numpy absent", None),
        ("OpenCV 4.10.0", "opencv-python <4.10.0.84", None),
        ("No module named 'onnxscript'", "onnxscript absent", True),
        ("No module named 'pkg_resources'", "setuptools absent", None),
        ("YOLOv5 🚀 v6.1-177-gd059d1d", "git:ultralytics/yolov5 >=v6.1,<v6.2", True),
        ("YOLOv5 🚀 v6.1-177-gd059d1d", "git:ultralytics/yolov5 <7cef03d", None),
        ("YOLOv5 🚀 v6.1-0-g3752807", "git:ultralytics/yolov5 <d3d9cbc", True),
        ("YOLOv5  2022-1-10 torch 1.11.0", "git:ultralytics/yolov5 >=v6.0,<v6.1", True),
        ("on the yolov5-v4.0 tag", "git:wang-xinyu/tensorrtx >=yolov5-v4.0", True),
        ("at commit 7cef03d", "git:ultralytics/yolov5 >=7cef03d,<v6.2", True),
    ],
)
def test_what_follows_from_a_text(index, text, clause, truth):
    clause = parse_clause(clause)
    assert read_text(text, index).about(clause.subject).satisfies(clause) is truth
