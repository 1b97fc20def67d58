"""Moves the clock of each Python that `repos.at` starts."""

import os
import time

_real = time.time
_shift = float(os.environ["TEST_CLOCK"]) - _real()
time.time = lambda: _real() + _shift
