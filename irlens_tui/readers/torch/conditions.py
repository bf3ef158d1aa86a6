"""The versions and settings in the records of a compile."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from irlens_tui.model.conditions import Conditions, telling_settings
from irlens_tui.readers.json_text import loads, mapping, string
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.records import TorchRecord

_VERSION = "torch_version"
_REPRO = "fx_graph_runnable"
_CACHE_KEYS = ("fx_graph_cache_miss", "fx_graph_cache_hit")
_PACKAGES = {
    "pytorch_version": "torch",
    "triton_version": "triton",
    "cuda_version": "cuda",
    "python_version": "python",
}
_CONFIGS = ("dynamo", "inductor", "functorch", "compiler")
_ASSIGNMENT = re.compile(r"^torch\._(dynamo|inductor|functorch)\.config\.([\w.]+) = '?(.*?)'?$", re.MULTILINE)
"""`torch._inductor.config.max_fusion_size = 1`"""
_INDUCTOR_COMPONENT = re.compile(r"\[\w+\] inductor_config\[([\w.]+)\]: (.*)")
"""`[tquy2we2] inductor_config[max_fusion_size]: 64`"""
_GLOBAL_COMPONENT = re.compile(
    r"\[\w+\] (default_dtype|cuda_matmul_settings|deterministic_algorithms_settings): (.*)"
)


def conditions_of(records: Sequence[TorchRecord]) -> Iterator[Conditions]:
    """Read the first record of each kind. A backward repeats those of its forward."""
    first = {record.name: record for record in reversed(records)}
    assigned = _assignments(first[_REPRO]) if _REPRO in first else None
    if record := first.get(_VERSION):
        yield Conditions(_VERSION, record.key, versions=_versions(mapping(record.json())))
    if record := next((first[name] for name in _CACHE_KEYS if name in first), None):
        yield Conditions("cache key", record.key, settings=_key_components(record), chosen=assigned)
    configs: dict[str, str] = {}
    if record := first.get(names.METRICS):
        metrics = mapping(record.content().envelope.get(record.name))
        configs = _configs(metrics)
        yield Conditions(names.METRICS, record.key, _versions(metrics), configs, assigned)
    if assigned is not None:
        # With the cache off, only this record has `torch.compile(options=...)`. Torch itself assigns to the
        # other configs, depending on the graph.
        options = {name: value for name, value in assigned.items() if name.startswith("inductor.")}
        yield Conditions(
            _REPRO, first[_REPRO].key, settings=configs | options, chosen=options, unlisted="default"
        )


def _versions(fields: Mapping[str, Any]) -> dict[str, str]:
    """Keep the first word of each version, since Python's goes on with the date of its build."""
    versions = {package: string(fields.get(field)).partition(" ")[0] for field, package in _PACKAGES.items()}
    return {package: version for package, version in versions.items() if version}


def _assignments(repro: TorchRecord) -> dict[str, str]:
    assignments = _ASSIGNMENT.findall(repro.text("text").content)
    return telling_settings({f"{config}.{name}": value for config, name, value in assignments})


def _key_components(record: TorchRecord) -> dict[str, str]:
    components = mapping(record.json()).get("components")
    settings = {}
    for component in map(string, components if isinstance(components, list) else ()):
        if match := _INDUCTOR_COMPONENT.fullmatch(component):
            settings[f"inductor.{match[1]}"] = match[2]
        elif match := _GLOBAL_COMPONENT.fullmatch(component):
            settings[match[1]] = match[2]
    return telling_settings(settings)


def _configs(metrics: Mapping[str, Any]) -> dict[str, str]:
    settings = {}
    for config in _CONFIGS:
        try:
            values = mapping(loads(string(metrics.get(f"{config}_config")).encode(errors="replace")))
        except ValueError:
            continue  # This version of torch does not log the config, or not as JSON.
        for name, value in values.items():
            # Torch logs a set as a list, in an order that differs between processes.
            settings[f"{config}.{name}"] = sorted(map(str, value)) if isinstance(value, list) else value
    return telling_settings(settings)
