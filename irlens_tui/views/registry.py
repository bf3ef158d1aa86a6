"""The views, in the order of their tabs and digits. A new one is a module, and a line at the end."""

from irlens_tui.views import (
    autotune,
    collectives,
    compile_time,
    compiles,
    details,
    findings,
    fusions,
    kernels,
    launches,
    lines,
    memory,
    ops,
    outline,
    problems,
    ranks,
    steps,
)

VIEWS = [
    kernels.VIEW,
    launches.VIEW,
    autotune.VIEW,
    ops.VIEW,
    details.VIEW,
    problems.VIEW,
    findings.VIEW,
    lines.VIEW,
    memory.VIEW,
    collectives.VIEW,
    ranks.VIEW,
    compiles.VIEW,
    compile_time.VIEW,
    fusions.VIEW,
    outline.VIEW,
    steps.VIEW,
]
