"""Driving the player, and a session that uses every panel."""

import base64
import io
import wave

from PIL import Image
from playwright.sync_api import expect

from tests.running import PASSWORD

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def log_in(page, username="admin"):
    if "/login" not in page.url:
        page.goto("/admin/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "/login" not in url)


def at(page, seq):
    """Wait until the screen shows this event."""
    expect(page.locator(f'#stage[aria-busy=false][data-seq="{seq}"]')).to_be_visible()


def terminal_lines(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return [line.replace("\xa0", " ").rstrip() for line in page.locator(".xterm-rows > div").all_text_contents()]


def picture(colour="teal"):
    output = io.BytesIO()
    Image.new("RGB", (900, 500), colour).save(output, "PNG")
    return data_uri("image/png", output.getvalue())


def sound():
    output = io.BytesIO()
    with wave.open(output, "wb") as writer:
        writer.setparams((1, 1, 8000, 0, "NONE", ""))
        writer.writeframes(b"\x80" * 8000 * 20)
    return data_uri("audio/wav", output.getvalue())


def data_uri(content_type, data):
    return f"data:{content_type};base64,{base64.b64encode(data).decode()}"


def say(text, sender="assistant", **fields):
    return {"type": "chat", "sender": sender, "content": text, **fields}


def tool(name, status="success", **fields):
    return {"type": "toolUsed", "tool": name, "status": status, **fields}


def output(text, action, **fields):
    return {"type": "terminalUpdate", "actionId": action, "content": text, **fields}


def tour():
    """Events by name, in order."""
    shape = {"id": "s", "x": 0, "y": 0, "w": 900, "h": 500, "artifactId": "cover"}
    return {
        "prompt": say("Fix the **build**", "user"),
        "thinking": {"type": "explanation", "content": "The linker is the likely cause"},
        "plan": {
            "type": "planUpdate",
            "tasks": [{"title": "Reproduce", "status": "done"}, {"title": "Mend", "status": "doing"}],
        },
        "doing": {"type": "liveStatus", "text": "Building the project"},
        "command": tool("Bash", "start", actionId="make", arguments={"command": "make all"}),
        "half": output("\x1b[32mcompiling\x1b[0m\n[#   ] 25%", "make"),
        "full": output("\r[####] 100%\n", "make"),
        "failure": tool("Bash", "error", actionId="make", exitCode=2, errorMsg="undefined symbol"),
        "search": tool(
            "search",
            arguments={"query": "undefined symbol"},
            result=[{"title": "Link order", "url": "https://docs.example/ld", "snippet": "Libraries go last"}],
        ),
        "images": tool(
            "search_image", arguments={"query": "gears"}, result=[{"title": "Gear", "image": picture("gray")}]
        ),
        "first_page": tool("browser", toolName="navigate", url="https://docs.example/", screenshot=picture("navy")),
        "browser": tool(
            "browser",
            toolName="navigate",
            url="https://docs.example/ld",
            screenshot=picture(),
            consoleMessages=[{"type": "error", "text": "404 favicon"}],
        ),
        "edit": tool(
            "Edit",
            arguments={"file_path": "build.py", "old_string": "link('-lm main.o')", "new_string": "link('main.o -lm')"},
        ),
        "second_prompt": say("And check the rest", "user"),
        "delegation": tool("Task", "start", actionId="sub", arguments={"prompt": "Audit the other targets"}),
        "child": tool("Grep", agentId="auditor", parentActionId="sub", arguments={"pattern": "-lm"}, result="none"),
        "subagent": tool("Task", actionId="sub", result="The other targets are fine"),
        "approval": tool("need_accept", arguments={"question": "Deploy now?"}, feedback="Yes, go"),
        "unknown_tool": tool("weather", "error", arguments='{"city": "Par', errorMsg="cut-off arguments"),
        "speech": {"type": "speechGenerationUpdate", "status": "done", "url": sound()},
        "file": {"type": "file", "fileName": "notes.md", "content": "# Notes"},
        "pending": {
            "type": "canvasImage",
            "uid": "cover",
            "fileName": "cover.png",
            "width": "900",
            "height": 500,
            "status": "PENDING",
        },
        "snapshot": {"type": "canvas", "shapes": {"s": shape}},
        "generating": {"type": "canvasImage", "uid": "cover", "status": "GENERATING"},
        "loaded": {"type": "canvasImage", "uid": "cover", "status": "LOADED", "src": picture("purple")},
        "model": {
            "type": "llmCall",
            "model": "gpt-4o",
            "messages": [{"role": "user", "content": "Sum up"}],
            "output": "Summing up",
            "usage": {"inputTokens": 1200, "outputTokens": 7},
        },
        "unknown_type": {"type": "ticketOpened", "number": 9007199254740993},
        "first_delta": {"type": "chatDelta", "targetEventId": "end", "delta": {"content": "It bui"}},
        "second_delta": {"type": "chatDelta", "targetEventId": "end", "delta": {"content": "lds n"}},
        "reply": say("It builds now.", id="end"),
    }


SEQ = {name: seq for seq, name in enumerate(tour(), 1)}
