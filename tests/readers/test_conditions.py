"""The versions and settings that the readers find in real traces."""

from irlens_tui.model.conditions import ConditionLog, telling_settings
from irlens_tui.workspace.run import Run
from tests.helpers import DATA


def conditions(path):
    logs = Run([str(DATA / path)]).read().facts.of(ConditionLog)
    return {each.record: each for log in logs for each in log.read()}


def test_a_torch_trace_has_its_version_and_inductor_settings():
    records = conditions("torch/swiglu_blocks.log.gz")
    assert records["compilation_metrics"].versions["torch"].startswith("2.13")
    assert records["compilation_metrics"].settings["inductor.max_fusion_size"] == "64"


def test_inductor_options_are_read_from_the_cache_key_and_the_repro_script():
    records = conditions("torch/train_llama.log.gz")
    assert records["cache key"].settings["inductor.max_fusion_size"] == "64"
    assert "inductor.max_fusion_size" not in records["cache key"].chosen
    assert records["fx_graph_runnable"].unlisted == "default"


def test_a_triton_trace_has_its_version_target_and_options():
    records = conditions("triton/norm_after.ndjson.gz")
    assert records["target"].versions["triton"].startswith("3.")
    assert records["target"].settings["arch"].startswith("sm_")
    assert records["options"].settings["num_warps"] == "4"


def test_places_addresses_and_logging_are_no_settings():
    settings = {
        "xla_dump_to": "out",
        "inductor.trace.enabled": True,
        "inductor.cuda.cutlass_home": "/opt/cutlass/3",
        "inductor.custom_pass": "<function f at 0x7f5d1c6e3c40>",
        "dynamo.cache_size_limit": 8,
    }
    assert telling_settings(settings) == {"dynamo.cache_size_limit": "8"}
