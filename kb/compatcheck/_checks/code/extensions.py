"""Tells from its bytes whether an extension module was built for NumPy 1, which NumPy 2 cannot load."""

from __future__ import annotations

from compatcheck._checks.code.faults import Lack
from compatcheck._checks.code.modules import Module, Modules
from compatcheck._model.clause import name_in

_LARGEST = 96 * 2**20
_BUILT_FOR_2 = b"numpy._core"
# What NumPy 1's `import_array` leaves in a file. pybind11 and Rust modules load NumPy only when it is first used.
_BUILT_FOR_1 = (b"_ARRAY_API is not PyCapsule object", b"numpy.core.multiarray failed to import")
# A Cython module that uses only NumPy's types checks their sizes as it loads, and does not say for which NumPy.
_CHECKS_TYPES = (b"size changed, may indicate binary incompatibility", b"flatiter\0", b"broadcast\0")


class Extensions:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        numpy = modules.evaluator.fact("numpy")
        self._applies = bool(modules.evaluator.holds_all(["numpy >=2"])) and numpy.present
        self._is_old: dict[str, bool] = {}

    def lack_in(self, module: Module) -> tuple[Lack, str] | None:
        """The fault and the exception that importing a compiled module would raise."""
        assert module.place
        distribution = module.distribution or ""
        if not self._applies or self._is_old.get(distribution) is False or not self._requires_numpy(distribution):
            return None
        data = self._modules.disk.data(module.place.file, _LARGEST) or b""
        if _BUILT_FOR_2 in data:
            self._is_old[distribution] = False
            return None
        checks_types = all(mark in data for mark in _CHECKS_TYPES)
        if all(mark in data for mark in _BUILT_FOR_1) or (checks_types and self._has_old_sibling(module)):
            return Lack("extension", module.name, "", "numpy"), "ValueError" if checks_types else "ImportError"
        return None

    def _requires_numpy(self, name: str) -> bool:
        installation = self._modules.installation
        distribution = installation.distributions.get(name) if installation else None
        return distribution is not None and "numpy" in map(name_in, distribution.requires)

    def _has_old_sibling(self, module: Module) -> bool:
        """A distribution's extensions are built together, so the first one that tells speaks for all."""
        distribution, top = module.distribution or "", self._modules.find(module.top)
        if distribution not in self._is_old:
            disk = self._modules.disk
            files = (
                file for folder in (top.place.folders if top and top.place else ()) for file in disk.files_below(folder)
            )
            contents = (disk.data(file, _LARGEST) or b"" for file in files if file.endswith((".so", ".pyd")))
            telling = next((data for data in contents if _BUILT_FOR_2 in data or _BUILT_FOR_1[0] in data), _BUILT_FOR_2)
            self._is_old[distribution] = _BUILT_FOR_2 not in telling
        return self._is_old[distribution]
