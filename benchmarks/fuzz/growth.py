"""Look for input that takes more than linear time.

    python benchmarks/fuzz/growth.py [TARGET...] [--seconds N]

It repeats a few words, or a slice of what the fuzzer has found, inside that input. The slowest
fifth is read again at four times the size, up to thrice: linear work takes 4 times as long each
time, quadratic work 16 times.
"""

import argparse
import bisect
import importlib
import random
import sys
import time

from inputs import TARGETS, WORDS, WORK, seeds

_BYTES = 3000
_WORTH_GROWING, _TOO_STEEP, _LONG_ENOUGH = 0.004, 9, 0.5


def _seconds(read, start, unit, end, size):
    # A number in place of byte 1 makes each repeat differ, so that no cache hides the cost.
    times = range(size // len(unit))
    body = b"".join(unit.replace(b"\1", b"%d" % number) for number in times)
    began = time.process_time()
    read(start + body + end)
    return time.process_time() - began


def _is_steep(times):
    return times[-1] > max(_TOO_STEEP * times[-2], _LONG_ENOUGH)


def _steep_times(read, shape, earlier):
    times = [_seconds(read, *shape, _BYTES)]
    bisect.insort(earlier, times[0])
    if times[0] < max(_WORTH_GROWING, earlier[len(earlier) * 4 // 5]):
        return None
    for factor in (4, 16, 64):
        times.append(_seconds(read, *shape, _BYTES * factor))
        if _is_steep(times):
            # Once more, since one pass of the cycle collector can look like growth.
            times[-1] = min(times[-1], _seconds(read, *shape, _BYTES * factor + len(shape[1])))
            if _is_steep(times):
                return times
        if times[-1] < 6 * times[-2]:
            break
    return None


def _shape(dice, corpus, words):
    data = dice.choice(corpus)
    at = dice.randint(0, len(data))
    if dice.random() < 0.3 and (unit := data[at : at + dice.choice([1, 3, 10, 40])]):
        return data[:at], unit, data[at:]
    return data[:at], b"".join(dice.choices([*words, b"\1"], k=dice.randint(1, 3))), data[at:]


def search(name, seconds, seed):
    read = getattr(importlib.import_module(f"targets.{name}"), "read", None)
    if read is None:
        return 0
    corpus = seeds(name) + [seed.read_bytes() for seed in sorted(WORK.glob(f"corpus/{name}/*"))]
    dice, end, tried, found = random.Random(seed), time.monotonic() + seconds, 0, 0
    earlier = []
    while time.monotonic() < end:
        start, unit, rest = shape = _shape(dice, corpus, WORDS[name])
        tried += 1
        try:
            times = _steep_times(read, shape, earlier)
            problem = times and ", ".join(f"{time:.2f} s" for time in times)
        except Exception as error:
            problem = repr(error)[:100]
        if problem:
            found += 1
            print(f"  {start[-40:]!r} + {unit!r} * n + {rest[:20]!r}: {problem}", flush=True)
    print(f"{name}: {tried:,} shapes, {found} too slow or failing", flush=True)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    found = [search(name, options.seconds, options.seed) for name in options.targets or TARGETS]
    sys.exit(any(found))


if __name__ == "__main__":
    main()
