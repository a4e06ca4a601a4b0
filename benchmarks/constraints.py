"""Old packages installed afresh, plainly and under `compatcheck constraints`. Needs an index and Python 3.11."""

import subprocess
import sys
import tempfile
from pathlib import Path

CASES = {
    "pandas==1.5.3": "import pandas",
    "scikit-learn==1.2.2": "import sklearn.linear_model",
    "gensim==4.3.2": "import gensim",
    "onnxruntime==1.17.3": "import onnxruntime",
    "opencv-python-headless==4.8.1.78": "import cv2",
    "pyarrow==14.0.2": "import pyarrow",
    "imgaug==0.4.0": "import imgaug",
    "openai==1.40.0": "import openai; openai.OpenAI(api_key='x')",
    "datasets==2.12.0": "import datasets",
    "moviepy==1.0.3": "from moviepy.editor import ColorClip; ColorClip((8, 8), (0, 0, 0), duration=1).resize(2)",
}


def works(folder, script, *arguments):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--clear", "--python", "3.11", folder], check=True)
    install = subprocess.run([*uv, "pip", "install", "--python", folder, *arguments], capture_output=True)
    return (
        not install.returncode
        and not subprocess.run([folder / "bin/python", "-c", script], capture_output=True).returncode
    )


for pin, script in CASES.items():
    with tempfile.TemporaryDirectory() as scratch:
        wanted, bounds, folder = (Path(scratch, name) for name in ("requirements.txt", "constraints.txt", "venv"))
        wanted.write_text(pin)
        command = [sys.executable, "-m", "compatcheck", "constraints", "--python-version", "3.11", wanted]
        bounds.write_bytes(subprocess.check_output(command))
        plain, bounded = works(folder, script, "-r", wanted), works(folder, script, "-r", wanted, "-c", bounds)
        print(
            f"{pin:<36} plain: {'works' if plain else 'fails'}  constrained: {'works' if bounded else 'fails'}",
            flush=True,
        )
