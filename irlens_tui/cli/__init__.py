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
    _leave_memory_to_the_system()
    sys.exit(code)


def _leave_memory_to_the_system() -> None:
    """Keep the interpreter from freeing every cache, object by object, on its way out."""
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("irlens_tui")]
    held: list[object] = [vars(module).copy() for module in modules]
    held.append(held)  # A cycle that is frozen is never collected.
    gc.freeze()
