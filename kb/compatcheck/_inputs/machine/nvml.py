"""Prints the NVIDIA driver's version, then each GPU's compute capability.

`host.py` runs this as a process of its own, because a faulty driver can hang or crash whatever calls it.
"""

from contextlib import suppress

import pynvml

if __name__ == "__main__":
    pynvml.nvmlInit()
    print(pynvml.nvmlSystemGetDriverVersion())
    for number in range(pynvml.nvmlDeviceGetCount()):
        with suppress(pynvml.NVMLError):
            print(*pynvml.nvmlDeviceGetCudaComputeCapability(pynvml.nvmlDeviceGetHandleByIndex(number)), sep=".")
