"""A program written against the first release. It records the fixture's run log, in RUNREEL_LOG_DIR."""

from contextlib import suppress

from runreel import EventRecorder
from runreel.redaction import Policy

policy = Policy(literals=("hollyhock",))
with EventRecorder("v1-log", title="Weather", tags=["sample"], metadata={"try": 1}, policy=policy) as recorder:
    recorder.start("查询北京天气, by the hollyhock")
    recorder.plan({"Ask": "doing"})
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "查询北京天气"}]
    with recorder.model_call("gpt-4o", messages) as reply:
        reply.tool_calls = [{"id": "call_1", "name": "get_weather", "args": {"city": "北京"}}]
        reply.usage = {"prompt_tokens": 20, "completion_tokens": 5}
    with suppress(TimeoutError), recorder.tool("get_weather", {"city": "北京"}, call_id="call_1"):
        raise TimeoutError("No answer")
    recorder.thinking("Try the shell.")
    with recorder.tool("shell", {"command": "forecast"}, call_id="call_2") as call:
        call.output(b"sunny\r\n")
        call.result = "sunny"
        call.fields["exitCode"] = 0
    with recorder.subagent("Checker", "Look outside", call_id="call_3") as checker:
        recorder.tool_start("window", call_id="call_4", side="south")
        recorder.tool_success("window", clouds=0)
        checker.result = "It is."
    recorder.file("forecast.bin", b"\x00\xff\x01")
    with recorder.model_call("gpt-4o", [*messages, {"role": "user", "content": "Well?"}]) as reply:
        reply.usage = {"input_tokens": 30, "output_tokens": 3}
    with recorder.streamed_message() as message:
        message.write("It is ")
        message.write("sunny.")
