import pytest

from runreel.messages.gemini import NO_SIGNATURE
from runreel.proxy.responding import Call
from runreel.proxy.routes import route_of
from runreel.rerun.answering import Answerer
from runreel.rerun.change_over import BINDING_BETA, ChangeOver
from runreel.rerun.noise import Noise
from runreel.rerun.recorded import Recording
from runreel.schema.values import dump_ascii
from tests.runreel.recording.scripted import SIGNATURE
from tests.runreel.rerun.agents import APIS, Agent, says, writes

THINKING = {"thinking": {"type": "adaptive"}}


def record(runs, agent):
    api = agent.api
    runs.record(agent, writes(api, "a.txt"), writes(api, "b.txt", number=2), says(api, "Done."))


@pytest.mark.parametrize("api", APIS)
def test_calls_after_the_cut_go_to_the_provider_and_differences_do_not_stop_it(runs, api):
    record(runs, Agent(api))
    mended = Agent(api, system="You write well.", task="Write a warm greeting.", result="Saved {path}.")
    rerun = runs.rerun(mended, says(api, "Live."), upto=runs.seq_of_reply(2))
    assert (rerun.result, len(rerun.sent)) == ("Live.", 1)
    assert all(text in str(rerun.sent) for text in ("You write well.", "a warm greeting", "Saved b.txt."))
    assert all(f"+ {text}" in rerun.report for text in ("You write well.", "Write a warm greeting.", "Saved a.txt."))
    assert rerun.savings.startswith("Reused 2 model calls")
    assert rerun.savings.endswith("1 model call went to the provider.")


def test_the_cut_is_at_a_reply_and_retry_takes_the_last_one_again(runs):
    record(runs, Agent("chat"))
    second = runs.seq_of_reply(2)
    for upto, retry, reused in ((0, False, 0), (second - 1, False, 1), (second, False, 2), (second + 2, True, 1)):
        rerun = runs.rerun(Agent("chat"), says("chat", "Live."), upto=upto, retry=retry)
        assert (len(rerun.sent[0]["messages"]), rerun.report) == (2 + 2 * reused, "")


def test_the_call_on_which_a_run_died_is_made_for_real(runs):
    def dying(urls):
        with pytest.raises(Exception, match="Try later"):
            Agent("chat")(urls)

    runs.record(dying, writes("chat", "a.txt"), 529)
    assert runs.rerun(Agent("chat"), says("chat", "Live."), upto=99).result == "Live."


@pytest.mark.parametrize("chains", [True, False])
def test_the_provider_is_not_asked_for_responses_that_it_may_not_hold(runs, chains):
    agent = Agent("responses", chains=chains)
    record(runs, agent)
    assert runs.rerun(agent).report == ""
    live = writes("responses", "c.txt", number=3), says("responses", "Live.")
    first, second = runs.rerun(agent, *live, upto=runs.seq_of_reply(2)).sent
    assert "previous_response_id" not in first
    assert [item.get("type") for item in first["input"]] == [None, *["function_call", "function_call_output"] * 2]
    assert not any("id" in item for item in first["input"])
    assert second.get("previous_response_id") == ("resp_3" if chains else None)


def test_encrypted_reasoning_and_references_are_written_out():
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "abc"}
    words = {"type": "message", "id": "msg_1", "role": "assistant", "content": []}
    change = ChangeOver()
    change.note_served("openai.responses", {"input": "Hi"}, {"id": "resp_1", "output": [reasoning, words]}, True)
    chained = change.outgoing("openai.responses", {"input": "More", "previous_response_id": "resp_1"}).body
    assert chained == {
        "input": [{"role": "user", "content": "Hi"}, reasoning, words, {"role": "user", "content": "More"}]
    }
    named = {"input": [{"type": "item_reference", "id": name} for name in ("rs_1", "msg_1", "msg_live")]}
    assert change.outgoing("openai.responses", named).body["input"] == [reasoning, words, named["input"][2]]


def test_claude_may_drop_thinking_only_if_what_came_before_it_has_changed(runs):
    record(runs, Agent("anthropic", system="It is 2026-03-01.", options=THINKING))

    def sent(system, options=THINKING):
        agent = Agent("anthropic", system=system, options=options)
        return runs.rerun(agent, says("anthropic", "Live."), upto=runs.seq_of_reply(1)).sent[0]

    same, later, unset = sent("It is 2026-03-01."), sent("It is 2026-03-02."), sent("It is 2026-03-01.", {})
    assert same["thinking"] == {"type": "adaptive"}
    assert later["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert (
        same["messages"][1]["content"][0]["signature"] == later["messages"][1]["content"][0]["signature"] == SIGNATURE
    )
    assert [block["type"] for block in unset["messages"][1]["content"]] == ["tool_use"]


def test_the_beta_for_that_joins_the_clients_own(runs, script):
    record(runs, Agent("anthropic", options=THINKING))
    recording = Recording(runs.last, Noise())
    answer = Answerer(recording, recording.cut_at(runs.seq_of_reply(1), retry=False))
    route, headers = route_of("POST", "/v1/messages", "anthropic"), {"anthropic-beta": "own"}
    bodies = (dump_ascii(request | {"system": "New."}) for request in script.requests[:2])
    _, forward = (answer(Call(route, "anthropic", "POST", "/v1/messages", "", headers, body)) for body in bodies)
    assert forward.headers == {"anthropic-beta": f"own,{BINDING_BETA}"}


@pytest.mark.parametrize(("recorded", "signature"), [("gemini", SIGNATURE), ("chat", NO_SIGNATURE)])
def test_gemini_gets_its_signatures_back_or_the_stand_in(runs, recorded, signature):
    record(runs, Agent(recorded))
    [sent] = runs.rerun(Agent("gemini"), says("gemini", "Live."), upto=runs.seq_of_reply(1)).sent
    assert sent["contents"][1]["parts"][0]["thoughtSignature"] == signature
