"""The finders. A rule about a whole program is a module and a line here."""

from irlens_tui.analysis.findings import compiles, ranks
from irlens_tui.analysis.findings.finding import Finder

FINDERS: list[Finder] = [ranks.FINDER, compiles.FINDER]
