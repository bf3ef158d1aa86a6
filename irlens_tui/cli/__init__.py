"""Options and exit codes."""

import gc
import sys

CHANGED = 1
ERROR = 2

_SWITCH_SECONDS = 0.001
_LARGE_BLOCK = 8 << 20


def main() -> None:
    """Run the program. The interpreter is tuned here, so that importing a module does not tune it."""
    # Start-up and an index make many objects without cycles: collecting every 700 takes a third of the time.
    gc.set_threshold(400_000, 20, 100)
    # A busy thread hands the interpreter over this often. The default makes keys lag behind a scan.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Once glibc has freed one large block, it keeps smaller ones for reuse, instead of faulting each in anew.
    bytes(_LARGE_BLOCK)

    from irlens_tui.cli.dispatch import run

    code = run(sys.argv[1:])
    gc.freeze()  # Or the interpreter would collect it all on the way out.
    sys.exit(code)
