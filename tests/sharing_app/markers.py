"""Events with a marker in every field, each noted with the flags that hide it."""

import re

from tests.people import chat, chunk, digest_of, png, tool

FLAGS = {"T": "hideTerminal", "F": "hideFiles", "K": "hideThinking", "I": "hideImages", "S": "hideSecrets"}
ANY = "TFKI"
MARKER = re.compile(r"mark[0-9]{3}z")


class Marked:
    """Each marker and blob is noted with the flags that hide it."""

    def __init__(self, person):
        self.person, self.markers, self.blobs = person, {}, {}

    def mark(self, flags=""):
        marker = f"mark{len(self.markers):03}z"
        self.markers[marker] = flags
        return marker

    def fields(self, names, flags=""):
        return {name: self.mark(flags) for name in names.split()}

    def blob(self, flags, is_image=True):
        content = (png(seed=len(self.blobs)), "image/png") if is_image else (self.mark(flags), "text/plain")
        ref = self.person.upload(*content)
        self.blobs[digest_of(ref)] = flags
        return ref

    def step(self, name, flags):
        mark, action = self.mark, f"call-{name}"
        attachments = [{"fileName": "notes.txt", "url": self.blob(flags + "F", is_image=False)}]
        return [
            tool("start", action, name, arguments={"command": mark(flags)}, **self.fields("description url", flags)),
            tool(
                "error",
                action,
                None,
                diff=mark(flags + "F"),
                screenshot=self.blob(flags + "I"),
                screenshots=[self.blob(flags + "I")],
                attachments=attachments,
            )
            | self.fields("content result errorMsg feedback consoleMessages failedRequests noScreenshot", flags)
            | self.fields("traceback", ANY),
        ]

    def events(self):
        mark, fields, blob = self.mark, self.fields, self.blob
        blocks = [{"type": "text", "text": mark()}, {"type": "thinking", "thinking": mark(ANY)}]
        blocks.append({"type": "tool_use", "input": {"command": mark(ANY)}})
        kinds = {
            "Bash": "T",
            "Edit": "F",
            "browser": "",
            "search_image": "I",
            "webdev": "TF",
            "Task": "",
            "lookup": ANY,
        }
        events = [
            chat(f"{mark()} from {mark('S')}@corp.io in /home/{mark('S')}/src", extData={"note": mark(ANY)}),
            chat(f"![shot](https://cdn.test/{mark('I')}.png)", "assistant", attachments=[{"url": blob("FI")}]),
            chat(mark(ANY), "system", folded=True),
            {"type": "explanation", "content": mark("K")},
            {"type": "chatDelta", "targetEventId": "m", "delta": {"content": mark(), "thought": mark("K")}},
            {"type": "llmCall", "messages": [{"role": "tool", "content": mark(ANY)}], "output": blocks},
            {"type": "llmCall", "tools": [fields("name description", ANY)], "parameters": fields("user", ANY)},
            *(event for name, flags in kinds.items() for event in self.step(name, flags)),
            chunk(mark("T"), "call-Bash"),
            chunk(f"{mark('T')} " + "filler " * 5000 + mark("T"), None),
            {"type": "statusUpdate", "agentStatus": "error", "traceback": mark(ANY), **fields("brief errorMsg", "TF")},
            {"type": "warning", **fields("code content", ANY)},
            {"type": "liveStatus", "text": mark("TF")},
            {"type": "planUpdate", "tasks": [{"title": mark(), "status": "doing"}]},
            {"type": "newPlanStep", "title": mark()},
            {"type": "canvasImage", "src": blob("I"), "status": "LOADED", **fields("uid fileName", "I")},
            {"type": "canvas", "shapes": {"a": {"src": blob("I"), "fileName": mark("I")}}},
            {"type": "file", **fields("fileName path content", "F")},
            {"type": "attachment", "contentType": "image/png", "url": blob("FI"), "fileName": mark("FI")},
            {"type": "speechGenerationUpdate", "url": mark("F")},
            {"type": "videoGenerationUpdate", "url": mark("FI")},
            *({"type": name, "detail": mark(ANY)} for name in ("deploy", "sandbox", "resourceAccessed", "novel")),
        ]
        return [event | {"unheardOf": mark(ANY)} for event in events]
