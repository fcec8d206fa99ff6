"""The normal tail, as arithmetic with no branches and no calls. It is good to about four digits."""

import math

import numpy as np

from dare_teach.engines.gibbs.metropolis import fast

f32 = np.float32

# The tail 1 - Phi(x) is P(x) ** -16 for a smooth P, which a polynomial fits closely.
FAR = 9.0  # beyond this the tail is held at 1e-19
_x = FAR * np.sin(np.linspace(0, np.pi / 2, 200)) ** 2
_p = np.array([(math.erfc(x / math.sqrt(2)) / 2) ** (-1 / 16) for x in _x])
POLYNOMIAL = tuple(np.polyfit(_x, _p, 9, w=_p**-3)[::-1].astype(f32))


@fast
def upper_tail(z: f32, c: tuple) -> f32:
    """1 - Phi(z), given ``POLYNOMIAL``. As a global, it would be loaded anew for every answer."""
    x = min(abs(z), f32(FAR))
    xx = x * x
    low = c[0] + c[1] * x + xx * (c[2] + c[3] * x)  # the processor works on both halves at once
    high = c[4] + c[5] * x + xx * (c[6] + c[7] * x + xx * (c[8] + c[9] * x))
    p = low + xx * xx * high
    for _ in range(4):
        p *= p
    tail = f32(1) / p
    return tail if z > 0 else f32(1) - tail
