"""One task for every coding agent: look round, see a test fail, ask a subagent, mend the code, and test again."""

import json

from tests.interop.model.exchange import Reply, text_of

PROMPT = "The basket's total is wrong. Mend it."
TITLE = "Mend the basket's total"
ERRAND = "Say what NOTES.txt holds about quantities."
FINDING = "The notes say that each price counts once for each item."
ANSWER = "The total now counts quantities, and the test passes."
WRONG = "    return sum(price for price, count in basket)"
RIGHT = "    return sum(price * count for price, count in basket)"
TEST = "python3 -B -m unittest -q"
FILES = {
    "basket.py": f"def total(basket):\n{WRONG}\n",
    "NOTES.txt": "Each price counts once for each item.\n",
    "test_basket.py": (
        "import unittest\n\nfrom basket import total\n\n\nclass Basket(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(total([(2, 3), (5, 1)]), 11)\n"
    ),
}


def lay_out(folder):
    folder.mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


class Script:
    """It tells conversations apart by what they hold, since an agent may have several going at once."""

    def __init__(self, agent, folder):
        failing = agent.shell(TEST)
        failing.raises = True
        self.main = [
            Reply("I will read the code and its test.", [agent.read(folder / name) for name in FILES if ".py" in name]),
            Reply("", [failing]),
            *(Reply("", [call]) for call in agent.delegate(ERRAND)),
            Reply("The total leaves out the count.", [agent.edit(folder / "basket.py", WRONG, RIGHT)]),
            Reply("", [agent.shell(TEST)]),
            Reply(ANSWER, answer=ANSWER),
        ]
        errand = [Reply("", [agent.read(folder / "NOTES.txt")], True), agent.report(FINDING)]
        self.errand = errand if agent.delegate(ERRAND) else []

    @property
    def left(self):
        return self.main + self.errand

    def __call__(self, request):
        if not request.tools:
            route = {"complexity_reasoning": "A small fix.", "complexity_score": 10, "model_choice": "flash"}
            return Reply(json.dumps(route) if "gemini" in request.model else TITLE)
        said = " ".join(text_of(message["content"]) for message in request.messages if message["role"] == "user")
        replies = self.main if PROMPT in said else self.errand
        if not replies:
            raise ValueError(f"the script has ended, but the model was sent {request.messages[-1]}")
        return replies.pop(0)
