"""A module or package for each producer. A new format is one reader and one line in `all_readers`."""

from irlens_tui.readers.base import Reader
from irlens_tui.readers.nvfuser.reader import NvfuserReader
from irlens_tui.readers.pass_log.reader import PassLogReader
from irlens_tui.readers.profiles.reader import ProfileReader
from irlens_tui.readers.recording import RecordingReader
from irlens_tui.readers.torch.folders import (
    CompileDebugReader,
    GeneratedCodeReader,
    PassGraphsReader,
    TlparseReader,
    VllmDumpReader,
)
from irlens_tui.readers.torch.reader import TorchLogsReader, TorchTraceReader
from irlens_tui.readers.triton.crash import TritonCrashReader
from irlens_tui.readers.triton.folders import TritonFolderReader
from irlens_tui.readers.triton.reader import TritonTraceReader
from irlens_tui.readers.xla.reader import XlaFolderReader, XlaStdoutReader


def all_readers() -> list[Reader]:
    """List the readers in the order in which they are asked. A file that none claims may be a bare file."""
    return [
        XlaFolderReader(),  # First, since its folders hold the most files.
        RecordingReader(),
        TritonTraceReader(),
        TritonFolderReader(),
        TorchTraceReader(),
        CompileDebugReader(),
        VllmDumpReader(),
        PassGraphsReader(),
        TlparseReader(),
        XlaStdoutReader(),
        PassLogReader(),
        TritonCrashReader(),
        NvfuserReader(),
        TorchLogsReader(),
        GeneratedCodeReader(),
        ProfileReader(),
    ]
