"""The table of running functions. A line makes one of an operator of the library's catalogue.

It has the operator's name, the docstring's first line and, optionally, the ufunc whose `accumulate`
decides the types and the exceptions. Export the function in __init__.py.
"""

import numpy as np

from ._scan import running

cumsum = running("sum", "The running sum, whose error does not grow with its length.", np.add)
cumprod = running("prod", "The running product, as `numpy.cumprod`.", np.multiply)
nancumsum = running("nansum", "The running sum, in which NaN counts as 0.", np.add)
nancumprod = running("nanprod", "The running product, in which NaN counts as 1.", np.multiply)
cummax = running("max", "The running maximum, in which NaN spreads.", np.maximum)
cummin = running("min", "The running minimum, in which NaN spreads.", np.minimum)
logcumsumexp = running("logsumexp", "log(cumsum(exp(x))), without overflow.", np.logaddexp)
cumargmax = running("argmax", "The index of the running maximum, as int64: the first one met.")
cumargmin = running("argmin", "The index of the running minimum, as int64: the first one met.")

for _name, _function in list(globals().items()):
    if hasattr(_function, "op"):  # for help() and pickle
        _function.__name__ = _function.__qualname__ = _name
        _function.__module__ = __package__
del _name, _function
