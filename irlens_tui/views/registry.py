"""The views, in the order of their tabs and number keys. A new one is a module and a line here."""

from irlens_tui.views import autotune, details, findings, kernels, launches, ops, problems

VIEWS = [
    kernels.VIEW,
    launches.VIEW,
    autotune.VIEW,
    ops.VIEW,
    details.VIEW,
    problems.VIEW,
    findings.VIEW,
]
