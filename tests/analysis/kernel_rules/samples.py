"""The findings of the sample kernels, by the start of their ids."""

from functools import cache

from tests.helpers import DATA, records

PLANTED = DATA / "triton" / "planted.ndjson.gz"
EDGE_CASES = DATA / "triton" / "edge_cases.ndjson.gz"
CAUSES = DATA / "triton" / "causes.ndjson.gz"


@cache
def _table(name):
    return records("stats", PLANTED, EDGE_CASES, CAUSES, "--table", name)


def rows_of(kernel, rule=None):
    assert sum(f"{row['id']}".startswith(kernel) for row in _table("kernels")) == 1
    return [row for row in _table("findings") if row["id"].startswith(kernel) and rule in (None, row["rule"])]


def causes(kernel, rule):
    return [row["cause"] for row in rows_of(kernel, rule)]
