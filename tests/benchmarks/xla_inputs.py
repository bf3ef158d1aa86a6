"""Large XLA inputs, grown from the samples in tests/data/xla."""

import re
import tarfile
from itertools import count, islice
from pathlib import Path

SAMPLE = Path(__file__).parent.parent / "data" / "xla" / "block_train_changed_passes.tar.xz"
EDITS = 5
"""How many lines `hlo_pair` really changes."""

_NAME = re.compile(r"%[\w.\-]+|(?<=[( ])[\w.\-]+(?=: [a-z(])")
_SUBTRACT = re.compile(r"subtract\((%[^,]+), (%[^)]+)\)")
_ENTRY = re.compile(r"^ENTRY (%\S+) \((.*)\) -> (.*) \{$", re.MULTILINE)


def _snapshots():
    """Return the HLO texts of the sample's one module, by what follows its id."""
    with tarfile.open(SAMPLE) as tar:
        members = [m for m in tar if m.name.endswith(".txt") and "optimizations-" not in m.name]
        return {m.name.partition("module_0000.")[2]: tar.extractfile(m).read() for m in members}


def hlo_folder(folder, files):
    """Make a dump of `files` HLO files: a train step's 52 snapshots, compiled again and again.

    Repeats are hard links, so 20,000 files take 2 MB of disk rather than 900.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    snapshots = _snapshots()
    for number, tail in islice(((2 * n, tail) for n in count() for tail in snapshots), files):
        path = folder / f"module_{number:04}.{tail}"
        if number:
            path.hardlink_to(folder / f"module_0000.{tail}")
        else:
            path.write_bytes(snapshots[tail])
    return folder


def enlarged_dump(source, folder, times):
    """Make the dump of a model with `times` as many layers: each text has its instructions that often."""
    folder.mkdir()
    written = {}
    for path in sorted(source.glob("*.txt")):
        text = path.read_text()
        if not text.startswith("HloModule"):
            continue
        if text in written:
            (folder / path.name).hardlink_to(written[text])
            continue
        head, _, rest = text.partition("\n\n%")
        callees, _, entry = f"%{rest}".rpartition("ENTRY ")
        header, _, body = entry.partition("\n")
        body, _, unused = f"\n{body}".partition("\n}\n\n")  # Computations that lost their caller come last.
        more_callees, more_body, more_unused = (
            "".join(_NAME.sub(rf"\g<0>_{copy}", part) for copy in range(1, times))
            for part in (callees, body.replace("  ROOT ", "  "), unused)
        )
        written[text] = folder / path.name
        written[text].write_text(
            f"{head}\n\n{more_callees}{callees}ENTRY {header}{more_body}{body}\n}}\n\n{more_unused}{unused}"
        )


def hlo_pair(old_path, new_path, lines):
    """Make a module of about `lines` lines, and a copy with every name renumbered and `EDITS` real edits.

    The module calls an optimised train step once for each layer. As in a real model, the layers are alike, so
    most computations have many twins.
    """
    text = _snapshots()["jit_train_step.cpu_after_optimizations.txt"].decode()
    start = text.index("\n%") + 1
    head = text[:start]
    layer = text[start:]
    layers = max(EDITS, round(lines / layer.count("\n")))
    edited = {(2 * n + 1) * layers // (2 * EDITS) for n in range(EDITS)}
    Path(old_path).write_text(head + _stack([layer] * layers, first_number=0))
    swapped = _SUBTRACT.sub(r"subtract(\2, \1)", layer, count=1)
    new_layers = [swapped if n in edited else layer for n in range(layers)]
    Path(new_path).write_text(head + _stack(new_layers, first_number=1717))


def _stack(layers, first_number):
    numbers = count(first_number)
    _, signature, result = _ENTRY.search(layers[0]).groups()
    inputs = re.findall(r"([\w.]+): (\w+\[[\d,]*\])", signature)
    operands = ", ".join(f"%{name}" for name, _ in inputs)
    entry = [f"  %{name} = {shape} parameter({n})" for n, (name, shape) in enumerate(inputs)]
    parts = []
    for n, layer in enumerate(layers):
        renamed = _renumber(layer, numbers)
        callee = _ENTRY.search(renamed)[1]
        parts.append(renamed.replace("\nENTRY ", "\n"))
        entry.append(f"  %call.{first_number + n} = {result} call({operands}), to_apply={callee}")
    calls = ", ".join(f"%call.{first_number + n}" for n in range(len(layers)))
    results = f"({', '.join([result] * len(layers))})"
    entry.append(f"  ROOT %tuple = {results} tuple({calls})")
    return "".join(parts) + "\n".join([f"ENTRY %main ({signature}) -> {results} {{", *entry, "}\n"])


def _renumber(text, numbers):
    names = {}

    def rename(match):
        name = match[0].removeprefix("%")
        if name not in names:
            names[name] = f"{name.partition('.')[0]}.{next(numbers)}"
        return match[0].replace(name, names[name])

    return _NAME.sub(rename, text)
