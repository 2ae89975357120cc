"""Every public class and function has an example in its docstring, and the example holds."""

import doctest

import numpy as np
import pytest

import simulations
from policies import plugin
from simulations.experiments import sequential

TYPE_ALIASES = {"Bools", "Floats", "Ints", "Noise", "State"}
# The example of the function that gives one stands for these.
RESULTS = {"Analysis", "Evaluation", "StudyResult"}
PUBLIC = [
    pytest.param(module, name, id=name)
    for module in (plugin, sequential, simulations)
    for name in module.__all__
    if name not in TYPE_ALIASES | RESULTS
]


@pytest.mark.filterwarnings("ignore::simulations.experiments.sequential.UncalibratedWarning")
@pytest.mark.parametrize(("module", "name"), PUBLIC)
def test_the_example_holds(module, name):
    names = {"np": np} | {each: getattr(module, each) for each in module.__all__}
    # The module's docstring defines what its examples share.
    for example in doctest.DocTestParser().get_examples(module.__doc__):
        exec(example.source, names)
    test = doctest.DocTestParser().get_doctest(getattr(module, name).__doc__, names, name, None, 0)

    failed, attempted = doctest.DocTestRunner().run(test)

    assert attempted
    assert not failed
