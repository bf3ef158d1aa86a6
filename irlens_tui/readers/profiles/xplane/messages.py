"""The parts of XLA's protobuf messages that are used, declared at run time."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# "number name type", with * for repeated. Text is bytes, since it need not be UTF-8. Stats stay
# bytes too: equal ones are then grouped without being decoded.
_MESSAGES = {
    "Events": "4 *events Event",
    "Event": "1 metadata_id int64, 2 offset_ps int64, 3 duration_ps int64, 4 *stats bytes",
    "Stat": "1 metadata_id int64, 2 real double, 3 unsigned uint64, 4 signed int64, 5 text bytes, "
    "6 data bytes, 7 ref uint64",
    "Entry": "1 key int64, 2 value Metadata",
    "Metadata": "2 name bytes, 4 display_name bytes, 5 *stats bytes",
    "Hlo": "1 module Module",
    "Module": "1 name bytes, 3 *computations Computation, 17 frame_index FrameIndex",
    "Computation": "2 *instructions Instruction, 5 id int64",
    "Instruction": "1 name bytes, 2 opcode bytes, 3 shape Shape, 7 metadata OpMetadata, 28 target bytes, "
    "30 dot DotDimensions, 35 id int64, 36 *operand_ids int64, 38 *called_ids int64, 43 backend_config bytes",
    "DotDimensions": "1 *lhs_contracting int64",
    "Shape": "2 element_type int64, 3 *dimensions int64, 4 *parts Shape",
    "OpMetadata": "1 op_type bytes, 2 op_name bytes, 3 source_file bytes, 4 source_line int64, "
    "15 frame_id int64",
    "FrameIndex": "1 *files bytes, 2 *functions bytes, 3 *locations Location, 4 *frames StackFrame",
    "Location": "1 file int64, 2 function int64, 3 line int64, 4 column int64",
    "StackFrame": "1 location int64, 2 parent int64",
}


def _declare() -> descriptor_pool.DescriptorPool:
    fields = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="xplane.proto", syntax="proto2")
    for message_name, declaration in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, name, kind in map(str.split, declaration.split(",")):
            label = fields.LABEL_REPEATED if name.startswith("*") else fields.LABEL_OPTIONAL
            field = message.field.add(name=name.lstrip("*"), number=int(number), label=label)
            if kind in _MESSAGES:
                field.type = fields.TYPE_MESSAGE
                field.type_name = f".{kind}"
            else:
                field.type = fields.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _declare()


def _message(name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(name))


Events, Stat, Entry, Hlo = map(_message, ("Events", "Stat", "Entry", "Hlo"))


def text(data: bytes) -> str:
    return data.decode(errors="replace")
