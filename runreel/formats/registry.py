"""The known formats, in the order in which a file is tested against them."""

from runreel.formats.agents.aider import AiderReader
from runreel.formats.agents.aider_history import AiderHistory
from runreel.formats.agents.cline import ClineReader
from runreel.formats.agents.cline_tasks import ClineTaskReader
from runreel.formats.agents.copilot import CopilotReader
from runreel.formats.agents.cursor import CursorReader
from runreel.formats.agents.gemini_cli import GeminiCliReader
from runreel.formats.agents.gemini_cli_output import GeminiCliOutputReader
from runreel.formats.agents.opencode import OpencodeOutputReader, OpencodeReader
from runreel.formats.agents.opencode_database import OpencodeDatabase
from runreel.formats.agents.pi import PiReader
from runreel.formats.asciicast import AsciicastReader
from runreel.formats.atif import AtifReader
from runreel.formats.chat_messages import ChatMessagesReader
from runreel.formats.claude_code.reader import ClaudeCodeReader
from runreel.formats.codex.exec_json import CodexExecReader
from runreel.formats.codex.rollout import CodexReader
from runreel.formats.manus import ManusReader
from runreel.formats.mini_swe_agent import MiniSweAgentReader
from runreel.formats.openhands.v0 import OpenHandsV0Reader
from runreel.formats.openhands.v1 import OpenHandsV1Reader
from runreel.formats.packing import Packing
from runreel.formats.reader import Reader
from runreel.formats.run_log import RunLogReader
from runreel.formats.runreel_export import ExportReader
from runreel.formats.swe_agent import SweAgentReader
from runreel.formats.traces.inspect_ai import EvalZip, InspectReader
from runreel.formats.traces.jaeger import JaegerReader
from runreel.formats.traces.langfuse import LangfuseReader
from runreel.formats.traces.otlp import OtlpReader

# Message lists come last, since most of the others hold one.
READERS: tuple[type[Reader], ...] = (
    ExportReader,
    AsciicastReader,
    AtifReader,
    OtlpReader,
    JaegerReader,
    LangfuseReader,
    InspectReader,
    SweAgentReader,
    MiniSweAgentReader,
    CodexExecReader,
    CodexReader,
    ClaudeCodeReader,
    GeminiCliReader,
    GeminiCliOutputReader,
    OpencodeReader,
    OpencodeOutputReader,
    PiReader,
    CopilotReader,
    CursorReader,
    ClineReader,
    ClineTaskReader,
    AiderReader,
    ManusReader,
    RunLogReader,
    OpenHandsV1Reader,
    OpenHandsV0Reader,
    ChatMessagesReader,
)
PACKINGS: tuple[type[Packing], ...] = (EvalZip, OpencodeDatabase, AiderHistory)
