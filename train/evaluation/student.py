"""Student's t distribution. Importing SciPy's would take as long as the rest of `gradatim compare`."""

import math
from functools import cache

import numpy as np

_MOST_FREEDOM = 10_000  # here it is the normal distribution, to three decimals


def critical_value(freedom: float, rate: float) -> float:
    """The value that |t| exceeds with probability `rate`, at these degrees of freedom."""
    return _critical_value(float(f"{min(max(freedom, 1), _MOST_FREEDOM):.3g}"), rate)


@cache
def _critical_value(freedom: float, rate: float) -> float:
    # With t = √freedom · tan(angle), the density is cos(angle)^(freedom - 1) on a finite range.
    edges = min(math.pi / 2, 10 / math.sqrt(freedom)) * (1 - np.linspace(0, 1, 4001) ** 2)
    tails = np.cumsum(-np.diff(edges) * np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    angle = np.interp(rate * tails[-1], np.append(0, tails), edges)
    return math.sqrt(freedom) * math.tan(angle)
