"""Profiles of any size. Every name and time in them is invented."""

import itertools
import random
from pathlib import Path

from irlens_tui.readers.profiles.xplane.wire import encoded_varint

_DEMO = Path(__file__).parents[2] / "irlens_tui" / "demo" / "profiles" / "emulated_h100_train.xplane.pb"
_HEADER = """
{
  "schemaVersion": 1,
  "deviceProperties": [
    {
      "id": 0, "name": "NVIDIA H100 80GB HBM3", "totalGlobalMem": 85029158912,
      "computeMajor": 9, "computeMinor": 0, "warpSize": 32, "numSms": 132
    }
  ],
  "traceEvents": ["""
_TRAILER = '\n  ],\n  "traceName": "synthetic.pt.trace.json"\n}\n'
_FIRST_US = 7_000_000_000_000
_LAUNCH_US = 100
_FRAMES = 20
_OPS = ("aten::linear", "aten::t", "aten::transpose", "aten::view", "aten::addmm", "aten::mm")


def _event(category, name, thread, start, duration, args):
    return (
        f'\n  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", {thread},\n'
        f'    "ts": {start:.3f}, "dur": {duration:.3f},\n    "args": {{\n      {args}\n    }}\n  }}'
    )


def _flow(phase, launch, thread):
    return (
        f'\n  {{\n    "ph": "{phase}", "id": {launch}, {thread}, "ts": {_start(launch) + 40:.3f},\n'
        '    "cat": "ac2g", "name": "ac2g"\n  }'
    )


_HOST = '"pid": 4242, "tid": 4242'
_STREAM = '"pid": 0, "tid": 7'


def _start(launch):
    return _FIRST_US + launch * _LAUNCH_US + 0.125


def _ops(launch):
    for depth, name in enumerate(_OPS):
        args = (
            f'"External id": {launch},"Record function id": 0, "Concrete Inputs": ["", ""], '
            '"Input type": ["c10::BFloat16", "c10::BFloat16"], "Input Strides": [[1024, 1], [4096, 1]], '
            f'"Input Dims": [[{64 << launch % 5}, 1024], [1024, 4096]], "Ev Idx": {launch}'
        )
        yield _event("cpu_op", name, _HOST, _start(launch) + _FRAMES + depth, 50 - 2 * depth, args)


def _frames(launch):
    for depth in range(_FRAMES):
        name = f"model/layers/block_{depth}.py({100 + launch % 50}): forward"
        own = launch * _FRAMES + depth
        args = f'"Python parent id": {own - 1}, "Python id": {own}, "Ev Idx": {own}'
        yield _event("python_function", name, _HOST, _start(launch) + depth, 95 - 2 * depth, args)


def _kernel(launch, kind):
    functor = f"at::native::Step{kind % 997}Functor<c10::BFloat16>, std::array<char*, 3ul> "
    name = f"void at::native::vectorized_elementwise_kernel<4, {functor}>(int, {functor})"
    args = (
        f'"External id": {launch}, "queued": 0, "device": 0, "context": 1,\n      "stream": 7, '
        f'"correlation": {launch},\n      "registers per thread": {16 + kind % 97},\n      '
        f'"shared memory": {kind % 7 * 1024},\n      "blocks per SM": 0.969697,\n      '
        f'"warps per SM": 3.878788,\n      "grid": [{kind + 1}, 1, 1],\n      "block": [128, 1, 1],\n      '
        '"est. achieved occupancy %": 6'
    )
    return _event("kernel", name, _STREAM, _start(launch) + 60, 1 + launch * 7919 % 30000 / 1000, args)


def _gpu_activity(launch):
    ids = f'"External id": {launch}, "cbid": 211, "correlation": {launch}'
    yield _kernel(launch, launch % 200)
    yield _flow("f", launch, _STREAM)
    yield _event("cuda_runtime", "cudaLaunchKernel", _HOST, _start(launch) + 40, 5, ids)
    yield _flow("s", launch, _HOST)
    query = f'"cbid": 317, "correlation": {launch + 10**9}'
    yield _event("cuda_runtime", "cudaStreamIsCapturing", _HOST, _start(launch) + 35, 1, query)


def _write_events(path, events):
    with open(path, "w") as file:
        file.write(_HEADER + next(events))
        file.writelines(f",{event}" for event in events)
        file.write(_TRAILER)


def kineto_trace(path, megabytes):
    """Laid out as Kineto does: all ops, all Python frames, then kernels among their calls and flows.

    A launch has 6 ops and 20 frames, about what an eager model profiled with stacks has.
    """
    sections = (_ops, _frames, _gpu_activity)
    bytes_per_launch = sum(len(event) + 1 for section in sections for event in section(10_000))
    launches = range(1, 2 + int(megabytes * 1e6 / bytes_per_launch))
    _write_events(path, (event for section in sections for launch in launches for event in section(launch)))


def many_kernels(path, rows):
    """Make a Kineto trace in which every launch has a shape of its own."""
    _write_events(path, (_kernel(row + 1, row) for row in range(rows)))


def field(number, value):
    """Encode one protobuf field: an integer, or text or bytes."""
    if isinstance(value, int):
        return encoded_varint(number << 3) + encoded_varint(value)
    data = value.encode() if isinstance(value, str) else value
    return encoded_varint(number << 3 | 2) + encoded_varint(len(data)) + data


class PlaneWriter:
    def __init__(self, name):
        self._name = name
        self._event_ids = {}
        self._stat_ids = {}

    def stats(self, number=4, **values):
        def stat(name, value):
            own = field(7, self._stat_id(value)) if isinstance(value, str) else field(4, value)
            return field(number, field(1, self._stat_id(name)) + own)

        return b"".join(itertools.starmap(stat, values.items()))

    def _stat_id(self, name):
        return self._stat_ids.setdefault(name, len(self._stat_ids) + 1)

    def event(self, name, start_ps, duration_ps, stats=b""):
        own = self._event_ids.setdefault(name, len(self._event_ids) + 1)
        return field(4, field(1, own) + field(2, start_ps) + field(3, duration_ps) + stats)

    def plane(self, lines, **stats):
        """Encode a plane. `lines` maps (id, name) to events."""
        own = self.stats(6, **stats)
        parts = [field(3, field(1, key) + field(2, name) + events) for (key, name), events in lines.items()]
        for number, ids in ((4, self._event_ids), (5, self._stat_ids)):
            parts += [field(number, field(1, key) + field(2, field(2, name))) for name, key in ids.items()]
        return field(1, b"".join([field(2, self._name), *parts, own]))


def xplane(path, megabytes):
    """Make the demo profile, plus a GPU whose one stream holds all the rest: the hardest to read in parts."""
    writer = PlaneWriter("/device:GPU:2")
    chance = random.Random(0)
    instructions = ("dot", "dot.1", "add_tanh_fusion", "multiply_add_fusion", "multiply_subtract_fusion")
    kinds = [
        writer.stats(
            kernel_details=f"regs:32 static_shared:0 dynamic_shared:0 grid:{kind + 1},1,1 block:128,1,1",
            tf_op="XlaModule:",
            hlo_op=instructions[kind % len(instructions)],
            hlo_module="jit_train_step",
            program_id=12,
            context_id="$$1",
        )
        for kind in range(200)
    ]
    events = bytearray()
    for launch in itertools.count():
        stats = writer.stats(correlation_id=launch) + kinds[launch % len(kinds)]
        duration = chance.randrange(1000, 9000) * 1000
        events += writer.event(f"fusion_{launch % len(kinds)}", launch * 10**7, duration, stats)
        if len(events) >= megabytes * 1e6:
            break
    gpu = {"device_vendor": "Nvidia", "compute_cap_major": 9, "compute_cap_minor": 0}
    with open(path, "wb") as file:
        file.write(_DEMO.read_bytes())
        file.write(writer.plane({(13, "Stream #13(Compute)"): events}, **gpu))
