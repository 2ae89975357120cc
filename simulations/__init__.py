"""What we do with policies. The names in `__all__` are the Python API: see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oo_admin.errors import InvalidInput
    from simulations.scripting.experiments import Analysis, analyze_experiment
    from simulations.scripting.logs import Evaluation, evaluate_log
    from simulations.scripting.own_policies import PerUser, Plugin, PolicyError
    from simulations.scripting.results import StudyResult
    from simulations.scripting.study import compare

__all__ = [
    "Analysis",
    "Evaluation",
    "InvalidInput",
    "PerUser",
    "Plugin",
    "PolicyError",
    "StudyResult",
    "analyze_experiment",
    "compare",
    "evaluate_log",
]

# Every process of the console imports this package, so a name's module is loaded only when it is used.
_MODULES = {
    "oo_admin.errors": ("InvalidInput",),
    "simulations.scripting.experiments": ("Analysis", "analyze_experiment"),
    "simulations.scripting.logs": ("Evaluation", "evaluate_log"),
    "simulations.scripting.own_policies": ("PerUser", "Plugin", "PolicyError"),
    "simulations.scripting.results": ("StudyResult",),
    "simulations.scripting.study": ("compare",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'simulations' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
