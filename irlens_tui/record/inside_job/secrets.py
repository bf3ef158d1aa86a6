"""What may be kept of a job's environment and command line: compiler settings, and never a credential."""

import re
from collections.abc import Mapping, Sequence

HIDDEN = "<hidden>"

_COMPILER_SETTING = re.compile(
    r"(?:XLA|JAX|TORCHINDUCTOR|TORCHDYNAMO|TORCH_COMPILE|INDUCTOR|TRITON|VLLM|MLIR|LLVM|NVFUSER|AMDGCN)_\w+"
    r"|LIBTPU_INIT_ARGS|PTXAS_OPTIONS|DISABLE_(?:LLVM|PTXAS)_OPT|DISABLE_MMA_V\d|NVIDIA_TF32_OVERRIDE"
)
_LISTS_FLAGS = ("XLA_FLAGS", "LIBTPU_INIT_ARGS", "PTXAS_OPTIONS")
_SECRET_NAME = re.compile(
    r"(?i)key|token(?!s|izer)|secret|passw|passphrase|pwd|credential|auth|cookie|signature"
)
_NAMES_A_PLACE = re.compile(r"(?:DIR|PATH|ROOT|FILE|HOME|URL|URI|HOST|ADDR|ADDRESS|IP|PORT|ID|USER|NAME)$")
"""Where a job runs says nothing of what it compiles."""
_PLAIN_VALUE = re.compile(r"[\w.+\-]{0,24}(?:[,= ][\w.+\-]{0,24}){0,20}")
"""A number, a word, or a short list of them. A credential is longer, or has other characters."""
_SECRET_VALUE = re.compile(r"(?<=://)[^/@\s]+(?=@)|\b(?:hf_|sk-|ghp_|github_pat_|AKIA)[\w\-]{12,}")
"""The `user:password` of a URL, or a token that is known by its start."""
_ASSIGNMENT = re.compile(r"""([\w.\-]+=|--[\w.\-]+\s+)("[^"]*"|'[^']*'|\S+)""")
"""`NAME=value` or `--name value`, also inside the one argument of `sh -c`."""


def is_compiler_setting(name: str, value: str) -> bool:
    if not _COMPILER_SETTING.fullmatch(name) or _SECRET_NAME.search(name) or _NAMES_A_PLACE.search(name):
        return False
    return name in _LISTS_FLAGS or _PLAIN_VALUE.fullmatch(value) is not None


def compiler_settings(environment: Mapping[str, str]) -> dict[str, str]:
    settings = sorted(environment.items())
    return {name: _without_secrets(value) for name, value in settings if is_compiler_setting(name, value)}


def command_without_secrets(command: Sequence[str]) -> list[str]:
    """Hide the value of each argument such as `--api-key X` or `HF_TOKEN=X`."""
    shown = []
    for previous, argument in zip(["", *command], command, strict=False):
        follows_secret_option = (
            previous.startswith("-") and "=" not in previous and _SECRET_NAME.search(previous)
        )
        shown.append(HIDDEN if follows_secret_option else _without_secrets(argument))
    return shown


def _without_secrets(text: str) -> str:
    def hide(assignment: re.Match[str]) -> str:
        return assignment[1] + HIDDEN if _SECRET_NAME.search(assignment[1]) else assignment[0]

    return _SECRET_VALUE.sub(HIDDEN, _ASSIGNMENT.sub(hide, text))
