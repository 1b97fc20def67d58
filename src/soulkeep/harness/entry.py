"""The script that a client's hooks run, under `python -I -S`. It always exits 0."""

import os
import sys

if __name__ == "__main__":
    try:
        # Without `site`, nothing has put the package on the path. Last, so it shadows nothing.
        package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        sys.path.append(os.path.dirname(package))
        import gc

        gc.disable()
        from soulkeep.harness.dispatch import answer

        sys.stdout.buffer.write(answer(sys.argv[1:], sys.stdin.buffer.read()).encode())
        sys.stdout.buffer.flush()
    finally:
        # To one client or another, every other status means "block".
        os._exit(0)
