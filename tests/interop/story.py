"""What the user asks and what the model replies. The agents' tools are in frameworks/common/."""

from tests.interop.model.exchange import Call, Reply

PROMPTS = [
    "What is the weather in Paris and in Oslo, and is there a train between them?",
    "Thanks. What is the Paris temperature in Fahrenheit?",
]
ANSWERS = [
    "Paris is 18 C and sunny, Oslo is 7 C with rain. The timetable is down, so I could not check trains.",
    "It is 64.4 F in Paris.",
]
TASK = "Convert 18 degrees Celsius, please."


def replies(handoff=None, subagent=None, answer_tool=None):
    """`handoff` and `subagent` are the name and arguments of the call with which a framework starts one."""

    def ending(words, to_subagent=False):
        answer = None if to_subagent else words
        if answer_tool:
            return Reply("", [Call(answer_tool, {"answer": words})], to_subagent, answer)
        return Reply(words, [], to_subagent, answer)

    if handoff:
        yield Reply("Passing you to our travel specialist.", [Call(*handoff)])
    yield Reply("I will look up both cities.", [Call("get_weather", {"city": city}) for city in ("Paris", "Oslo")])
    yield Reply("", [Call("find_train", {"origin": "Paris", "destination": "Oslo"}, raises=True)])
    yield ending(ANSWERS[0])

    if subagent:
        yield Reply("", [Call(*subagent)])
    yield Reply("", [Call("to_fahrenheit", {"celsius": 18})], to_subagent=bool(subagent))
    if subagent:
        yield ending("That makes 64.4 degrees Fahrenheit.", to_subagent=True)
    yield ending(ANSWERS[1])
