"""The version, options and constants that a kernel was compiled with."""

import re
from collections.abc import Iterator

from irlens_tui.model.conditions import Conditions, telling_settings
from irlens_tui.readers.json_text import mapping, string
from irlens_tui.readers.triton.compilation import kernel_facts, named_constants
from irlens_tui.readers.triton.stages import METADATA
from irlens_tui.readers.triton.variant import Variant

_OPTIONS = (
    *("num_warps", "num_stages", "num_ctas", "maxnreg", "enable_fp_fusion", "debug", "sanitize_overflow"),
    *("ptx_options", "launch_cooperative_grid", "launch_pdl", "default_dot_input_precision"),
    *("waves_per_eu", "matrix_instr_nonkdim", "kpack", "schedule_hint", "allow_flush_denorm"),
)
"""What a user can choose. The rest of the metadata follows from the version, the target or the result."""
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_INDUCTOR_KERNEL = re.compile(r"triton_(?:poi|red|per|tem|for|spl|unk|mm|bmm)_")


def conditions_of(variant: Variant) -> Iterator[Conditions]:
    payload = variant.payload()
    metadata = variant.metadata()
    node = (variant.key, METADATA)
    version = string(metadata.get("triton_version"))
    versions = {"triton": version} if version else {}
    target = {"arch": arch} if (arch := kernel_facts(metadata)["arch"]) else {}
    is_generated = _INDUCTOR_KERNEL.match(variant.name) is not None
    yield Conditions("target", node, versions, target, is_generated=is_generated)
    if is_generated:
        return
    options = {option: str(metadata[option]) for option in _OPTIONS if option in metadata}
    yield Conditions("options", node, settings=options)
    if "src_constants" in metadata:
        source = string(mapping(payload.get("python_source")).get("code"))
        constants = dict(named_constants(metadata, source, variant.name))
        constants = {name: _ADDRESS.sub("", value) for name, value in constants.items()}
        yield Conditions("constants", node, settings=constants, unlisted="not constant")
    if "env" in metadata:
        environment = telling_settings(mapping(metadata["env"]))
        yield Conditions("env", node, settings=environment, unlisted="unset")
