"""`python -m oo_admin.kernels MODULE...` compiles those modules' kernels, so that no run waits for it."""

import sys
from importlib import import_module

from oo_admin.kernels.kernel import load_kernels

for module in sys.argv[1:]:
    import_module(module)
load_kernels()
