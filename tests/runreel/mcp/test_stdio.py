"""`runreel mcp` as a process, with the SDK's own client."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from tests.people import chat, tool
from tests.running import PYTHON, free_port
from tests.runreel.mcp.replies import opened

pytestmark = pytest.mark.slow


def converse(environment, calls, mode="auto"):
    """The tools, and the results of these calls, made all at once."""
    from mcp import Client, StdioServerParameters

    results, strays = {}, []

    async def note(message):
        strays.append(message)

    async def talk():
        program = StdioServerParameters(command=PYTHON, args=["-m", "runreel", "mcp"], env=environment)
        async with Client(program, mode=mode, message_handler=note) as client, anyio.create_task_group() as group:

            async def call(name):
                results[name] = await client.call_tool(name, calls[name])

            for name in calls:
                group.start_soon(call, name)
            return (await client.list_tools()).tools

    # Playwright may have left an event loop running in this thread.
    with ThreadPoolExecutor(1) as pool:
        tools = pool.submit(anyio.run, talk).result()
    assert strays == []
    return tools, results


def test_every_tool_answers_alike_from_a_server_and_from_its_database(server):
    output = "".join(f"mcpline {number}\n" for number in range(330_000)) + "ValueError: the mcp end"
    for name, outcome in [("mcp-bad", tool("error", result=output)), ("mcp-good", tool("success", result="fine"))]:
        events = [chat("mcp 任务"), outcome, {"type": "statusUpdate", "agentStatus": "stopped"}]
        server.api.post("/api/events", json=[{"sessionId": name, **event} for event in events]).raise_for_status()
    server.wait_until_idle()
    session = {"session": "mcp-bad"}
    calls = {
        **dict.fromkeys(["get_summary", "get_failures", "get_scores", "list_steps", "get_resume_messages"], session),
        "list_sessions": {"q": "mcp-"},
        "list_failure_groups": {"q": "the mcp end"},
        "search": {"q": "mcp 任务"},
        "get_step": session | {"seq": 2},
        "compare_sessions": {"a": "mcp-good", "b": "mcp-bad"},
    }
    tools, remote = converse({"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key}, calls | {"delete": {}})
    here = {name: server.environment[name] for name in ("RUNREEL_DATA_DIR", "DATABASE_URL")}
    _, local = converse(here | {"RUNREEL_API_KEY": server.key}, calls, "legacy")

    assert {each.name for each in tools if each.annotations.read_only_hint} == calls.keys()
    assert remote["delete"].is_error
    data = {name: opened(remote[name].content[0].text)[0] for name in calls}
    for name in calls:
        assert opened(local[name].content[0].text)[0] | {"source": ""} == data[name] | {"source": ""}
    assert data["get_failures"]["failures"][0]["error"] == "ValueError: the mcp end"
    assert data["get_step"]["parts"]["output"]["length"] == len(output)
    assert len(data["search"]["results"]) == len(data["list_sessions"]["sessions"]) == 2

    listed = server.run("list", "-q", "mcp-", "--json", RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key)
    assert json.loads(listed.stdout) == server.api.get("/api/sessions", params={"q": "mcp-"}).json()


def test_a_server_that_is_down_is_an_error_of_the_call():
    url = f"http://127.0.0.1:{free_port()}"
    _, results = converse({"RUNREEL_URL": url}, {"list_sessions": {}})
    assert results["list_sessions"].is_error
    assert f"{url} cannot be reached" in results["list_sessions"].content[0].text


def test_nothing_else_loads_the_sdk(tmp_path):
    program = """if True:
        import sys
        from runreel.cli import main
        main(["--help"], standalone_mode=False)
        import replay_project.asgi, replay_project.urls
        assert not {"mcp", "mcp_types", "starlette", "runreel.mcp"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", program], env={"RUNREEL_DATA_DIR": str(tmp_path)}, check=True)
