"""What the tree and the kernel table need to know of a compilation."""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from irlens_tui.model.byte_search import find, rfind
from irlens_tui.readers.json_text import integer, loads, loads_exactly, mapping, spelled, string
from irlens_tui.readers.triton.registers import from_amdgcn, from_sass

Summary = tuple[str, str, dict[str, Any], list[tuple[str, str]]]
"""Hash, name, the fields of a Kernel record with `has_ir`, and traits."""

_START = b'{"event_type":"compilation",'
_PARSED_END = re.compile(rb',"occurrence_id":\d+\}')
_DEF = re.compile(
    r"^[ \t]*def\s+(\w+)\s*(\(.*?\))\s*(?:->[^:\n]*)?:[ \t]*(?:#.*?)?$", re.MULTILINE | re.DOTALL
)
"""`def softmax(x_ptr, BLOCK: tl.constexpr):`, on one line or several."""
_ARGUMENT = re.compile(r"%(\w+): (?:!tt\.ptr<(\w+)\b[^>]*>|(\w+))(?: \{[^}]*divisibility = (\d+))?")
"""`%x_ptr: !tt.ptr<f16> {tt.divisibility = 16 : i32}` or `%n: i32`"""
_WARPS_SETTING = b"ttg.num-warps"
_ASKED_WARPS = re.compile(_WARPS_SETTING + rb'\\?" = (\d{1,4})')
"""`"ttg.num-warps" = 4`, also inside a JSON string."""
_POSITION = re.compile(r"\((\d{1,4}),\)")
_DTYPE = re.compile(r"triton\.language\.core\.dtype\('(\w+)'\)")
_OPTIONS = {"num_warps": "warps", "num_stages": "stages", "num_ctas": "ctas", "maxnreg": "maxnreg"}
_OPTIONS |= {
    name: name for name in ("waves_per_eu", "matrix_instr_nonkdim", "kpack", "enable_fp_fusion", "debug")
}


def summarise_quickly(line: bytes) -> Summary | None:
    """Parse the metadata and the source, but not the IR between them. Return None when in doubt."""
    if not line.startswith(_START) or find(line, b'"event_type"', len(_START)) >= 0:
        return None
    metadata = find(line, b'"payload":{"metadata":')
    files = find(line, b',"file_content":{"', metadata)
    is_parsed = _PARSED_END.fullmatch(line, line.rfind(b",")) is not None
    mappings = find(line, b',"source_mappings":{', files) if is_parsed else len(line)
    source = rfind(line, b'"},"python_source":{', files, mappings)
    if min(metadata, files, mappings, source) < 0:
        return None
    paths = find(line, b',"file_path":{', metadata, files)  # `record` writes none.
    try:
        # Only if both slices close every bracket is the record whole.
        payload = loads(b"{%b}}" % line[metadata : files if paths < 0 else paths])["payload"]
        closing = b"}}" if is_parsed else b""
        payload |= loads(b'{"payload":{%b%b' % (line[source + 3 : mappings], closing))["payload"]
        facts = {"has_ir": True} | _registers(payload, line, files, source)
    except ValueError:
        return None
    return None if _has_float_constant(payload) else _summary(payload, line, facts)


def _registers(payload: Mapping[str, Any], line: bytes, start: int, end: int) -> dict[str, Any]:
    """Read the registers and spills from the stages between `start` and `end`, if one is an assembly."""
    if mapping(mapping(payload["metadata"]).get("target")).get("backend") != "cuda":
        return from_amdgcn(_escaped_stage(line, b"amdgcn", start, end))
    last_file = rfind(line, b'":"', start, end)
    if line.endswith(b".json", 0, last_file):  # SASS would come after the metadata file.
        return {}
    sass = _escaped_stage(line, b"sass", start, end)
    if not sass:
        return {}
    return from_sass(loads(b'"%b"' % sass), loads(b'"%b"' % _escaped_stage(line, b"ptx", start, end)))


def _escaped_stage(line: bytes, stage: bytes, start: int, end: int) -> bytes:
    """Cut a stage out of `"k.ttir":"…","k.ptx":"…`. It stays escaped, and is empty if there is none."""
    opening = b'.%b":"' % stage
    at = find(line, opening, start, end)
    if at < 0:
        return b""
    closing = find(line, b'","', at + len(opening), end)
    return line[at + len(opening) : end if closing < 0 else closing]


def summarise(record: Mapping[str, Any], line: bytes) -> Summary | None:
    payload = mapping(record.get("payload"))
    if _has_float_constant(payload):
        payload = mapping(loads_exactly(line).get("payload"))
    stages = {
        file.rpartition(".")[2]: string(text) for file, text in mapping(payload.get("file_content")).items()
    }
    # The peer invents an empty compilation for a hash that was only launched.
    facts = {"has_ir": bool(stages)} | from_amdgcn(stages.get("amdgcn", "").encode(errors="replace"))
    facts |= from_sass(stages.get("sass", ""), stages.get("ptx", ""))
    return _summary(payload, line, facts)


def _has_float_constant(payload: Mapping[str, Any]) -> bool:
    """Say whether a constant is a float so large that it may have been an integer over 64 bits."""
    constants = mapping(mapping(payload.get("metadata")).get("src_constants"))
    return any(type(value) is float and abs(value) >= 2.0**63 for value in constants.values())


def _summary(payload: Mapping[str, Any], line: bytes, facts: dict[str, Any]) -> Summary | None:
    metadata = mapping(payload.get("metadata"))
    digest = string(metadata.get("hash"))
    name = string(metadata.get("name"))
    if not digest or not name:
        return None
    source = mapping(payload.get("python_source"))
    facts |= kernel_facts(metadata)
    if "error" in metadata:  # Only `record` writes the event of a compile that failed.
        facts["failed"] = True
    facts["compile_us"] = (
        None if facts["cache_hit"] else _total_us(metadata.get("times") or payload.get("times"))
    )
    facts["source_key"] = string(source.get("file_path")).rpartition("/")[2].removesuffix(".py") or None
    header = find(line, b"tt.func public @")
    signature = line[header : find(line, b"\\n", header)] if header >= 0 else b""
    parameters = _parameters(string(source.get("code")), name)
    arguments = _argument_traits(signature, spelled(mapping(metadata.get("src_attrs"))), parameters)
    options = option_traits(with_asked_warps(metadata, line))
    return digest, name, facts, [*_constants(metadata, parameters), *options, *arguments]


def with_asked_warps(metadata: Mapping[str, Any], ttgir: bytes) -> Mapping[str, Any]:
    """Put in the warps that were asked for. The metadata adds those of warp specialisation to them."""
    at = find(ttgir, _WARPS_SETTING)
    if at >= 0 and "num_warps" in metadata and (asked := _ASKED_WARPS.match(ttgir, at)):
        warps = int(asked[1])
        if warps != metadata["num_warps"]:
            return {**metadata, "num_warps": warps}
    return metadata


@lru_cache(maxsize=256)
def _argument_traits(
    signature: bytes, attributes_json: bytes, parameters: Sequence[str]
) -> tuple[tuple[str, str], ...]:
    """Return what each argument is specialised on, such as its dtype and alignment: `x_ptr=*f16/16`.

    The attributes add what the signature does not show. They are keyed by argument position, as "(6,)".
    """
    attributes = loads(attributes_json)
    keys = {name: f"({position},)" for position, name in enumerate(parameters)}
    traits = []
    for name, pointee, scalar, multiple in _ARGUMENT.findall(signature.decode(errors="replace")):
        trait = f"*{pointee}" if pointee else scalar
        if multiple:
            trait += f"/{multiple}"
        if attributes and name in keys and keys[name] not in attributes and trait in ("i32", "i64"):
            # An annotated integer with the value 1 has no entry, nor has one under `do_not_specialize`.
            trait += "/1-or-unspecialised"
        elif "tt.pointer_range" in str(attributes.get(keys.get(name, ""))):
            trait += "/under-2GB"
        traits.append((name, trait))
    return tuple(traits)


def named_constants(metadata: Mapping[str, Any], code: str, kernel: str) -> list[tuple[str, str]]:
    """List a kernel's constants under the names that its Python gives them."""
    return _constants(metadata, _parameters(code, kernel))


def _constants(metadata: Mapping[str, Any], parameters: tuple[str, ...]) -> list[tuple[str, str]]:
    constants = mapping(metadata.get("src_constants"))
    return _named(tuple(constants), tuple(map(str, constants.values())), parameters)


def kernel_facts(metadata: Mapping[str, Any]) -> dict[str, Any]:
    target = mapping(metadata.get("target"))
    cache_hit = metadata.get("cache_hit")
    return {
        "arch": _arch(metadata),
        "num_warps": integer(metadata.get("num_warps")),
        "warp_size": integer(target.get("warp_size")),
        "num_stages": integer(metadata.get("num_stages")),
        "shared_bytes": integer(metadata.get("shared")),
        "cache_hit": cache_hit if isinstance(cache_hit, bool) else None,
    }


def _arch(metadata: Mapping[str, Any]) -> str | None:
    arch = mapping(metadata.get("target")).get("arch")
    return f"sm_{arch}" if integer(arch) else string(arch) or None


def _total_us(times: object) -> int | None:
    listed = mapping(times).get("lowering_stages")
    if not isinstance(listed, list) or not listed:
        return None  # No stage ran, so nothing was compiled.
    stages = [stage[-1] for stage in listed if type(stage) is list and stage]
    return sum(filter(None, map(integer, (*stages, *mapping(times).values()))))


def option_traits(metadata: Mapping[str, Any]) -> list[tuple[str, str]]:
    traits = [(label, str(metadata[name])) for name, label in _OPTIONS.items() if name in metadata]
    return [("arch", arch), *traits] if (arch := _arch(metadata)) else traits


def config_trait(name: str) -> str:
    """Return the name that a setting of an autotuner's config has among the traits."""
    return _OPTIONS.get(name, name)


@lru_cache(maxsize=256)
def _named(keys: Sequence[str], values: Sequence[str], names: Sequence[str]) -> list[tuple[str, str]]:
    """Name the constants, which are keyed by the argument's position, as in "(6,)"."""
    traits = []
    for key, value in zip(keys, values, strict=True):
        position = int(match[1]) if (match := _POSITION.fullmatch(key)) else None
        name = key
        if position is not None:
            name = names[position] if position < len(names) else f"arg{position}"
        traits.append((position or 0, name, _DTYPE.sub(r"\1", value)))
    return [(name, value) for _, name, value in sorted(traits)]


@lru_cache(maxsize=256)
def _parameters(code: str, kernel: str) -> tuple[str, ...]:
    functions = list(_DEF.finditer(code))
    function = next((f for f in functions if f[1] == kernel), functions[0] if len(functions) == 1 else None)
    return _names_in(function[2]) if function else ()


@lru_cache(maxsize=256)
def _names_in(parameter_list: str) -> tuple[str, ...]:
    """Read `(x_ptr, BLOCK: tl.constexpr)`. Generated kernels that differ in their code often share it."""
    try:
        definition = ast.parse(f"def f{parameter_list}: pass").body[0]  # parsed, never run
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()  # The constants then go by position.
    if not isinstance(definition, ast.FunctionDef):
        return ()
    return tuple(
        a.arg for a in (*definition.args.posonlyargs, *definition.args.args, *definition.args.kwonlyargs)
    )
