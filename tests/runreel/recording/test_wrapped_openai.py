import openai
import pydantic
import pytest

from tests.runreel.recording.logs import MADE_UP_KEY, records, replies_again, story
from tests.runreel.recording.scripted import HITS, SIGNATURE, THOUGHT, completion, response, said

ANSWER = "Yes, it rains there all day long."


def user(words):
    return {"role": "user", "content": words}


def asks(*names):
    function = {"arguments": '{"path": "notes/things to do today.txt"}'}
    calls = [{"id": f"id-{name}", "type": "function", "function": function | {"name": name}} for name in names]
    return completion(tool_calls=calls)


@pytest.fixture
def client(recorder, script):
    return recorder.wrap(openai.OpenAI(base_url=script.url, api_key="made-up", max_retries=0))


@pytest.fixture
def chat(client):
    def send(messages, model="gpt-4o"):
        messages.append(client.chat.completions.create(model=model, messages=messages).choices[0].message)

    return send


@pytest.mark.parametrize("streams", [False, True])
def test_reasoning_and_hosted_tools(client, recorder, script, streams):
    summary = [{"type": "summary_text", "text": THOUGHT}]
    tools = [{"type": "mcp", "server_label": "wiki", "headers": {"X-Team": "plainword"}}]
    reply = response(
        {"type": "reasoning", "id": "r1", "summary": summary, "encrypted_content": SIGNATURE},
        {"type": "web_search_call", "id": "w1", "status": "completed", "action": {"type": "search", "sources": HITS}},
        {"type": "code_interpreter_call", "id": "c1", "status": "completed", "code": "1 + 1", "outputs": []},
        {"type": "mcp_call", "id": "p1", "name": "lookup", "arguments": "{}", "error": "No such page"},
        {"type": "shell_call", "id": "s1", "call_id": "sh", "action": {"commands": ["date"]}},
        {"type": "shell_call_output", "id": "s2", "call_id": "sh", "output": [{"stdout": "Monday"}]},
        said(ANSWER),
        {"type": "apply_patch_call", "id": "a1", "call_id": "patch", "operation": {"type": "delete_file", "path": "a"}},
        tools=tools,
    )
    script.replies = [reply]
    assert list(client.responses.create(model="gpt-5", input="Rain?", tools=tools, stream=streams))
    steps = [("web_search", "success"), ("code_interpreter", "success"), ("lookup", "error"), ("shell", "success")]
    assert story(recorder.path) == [("user", "Rain?"), ("thinking", THOUGHT), *steps, ("assistant", ANSWER)]
    events = records(recorder.path, "toolUsed")
    assert (events[1]["result"], events[2]["arguments"]) == (HITS, {"code": "1 + 1"})
    [outcome] = records(recorder.path, "llm_response")
    assert ([call["name"] for call in outcome["tool_calls"]], outcome["usage"]["service_tier"]) == (
        ["apply_patch"],
        "flex",
    )
    assert replies_again(recorder.path, script.requests[0]) == [reply]
    assert "plainword" not in recorder.path.read_text()


@pytest.mark.parametrize("streams", [False, True])
def test_a_compatible_servers_reasoning(client, recorder, script, streams):
    script.replies = [reply := completion(reasoning_content=THOUGHT, content=ANSWER)]
    assert list(client.chat.completions.create(model="r1", messages=[user("Rain?")], stream=streams))
    assert story(recorder.path) == [("user", "Rain?"), ("thinking", THOUGHT), ("assistant", ANSWER)]
    assert replies_again(recorder.path) == [reply]


@pytest.mark.parametrize("ending", ["poll", "stream", "cancel"])
def test_a_background_reply_ends_its_call_when_it_is_fetched(client, recorder, script, ending):
    queued = response(status="queued", background=True, usage=None)
    done = response(said(ANSWER), background=True, status="cancelled" if ending == "cancel" else "completed")
    script.replies = [queued, queued, 500, done, done]
    client.responses.create(model="gpt-5", input="Rain?", background=True)
    client.responses.retrieve("resp_1")
    with pytest.raises(openai.InternalServerError):
        client.responses.retrieve("resp_1")
    assert records(recorder.path, "llm_response") == []
    fetch = client.responses.cancel if ending == "cancel" else client.with_options(timeout=9).responses.retrieve
    assert list(fetch("resp_1", **({"stream": True} if ending == "stream" else {})))
    client.responses.retrieve("resp_1")
    [outcome] = records(recorder.path, "llm_response")
    assert (outcome["content"], outcome["stop_reason"], outcome["ok"]) == (ANSWER, done["status"], True)
    assert outcome["usage"]["output_tokens"] == 7


def test_a_conversation_that_the_provider_holds(client, recorder, script):
    call = {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": "{}"}
    script.replies = [response(call), response(said("Yes.")), response(said("Bring one."))]
    client.responses.create(model="gpt-5", input="Rain?", instructions="Be brief.")
    for given in ([{"type": "function_call_output", "call_id": "c1", "output": "rain"}], "A coat?"):
        client.responses.create(model="gpt-5", input=given, previous_response_id="resp_1")
    assert [words for _, words in story(recorder.path)] == ["Rain?", "success", "Yes.", "A coat?", "Bring one."]
    assert records(recorder.path, "llm_call")[1]["parameters"] == {"previous_response_id": "resp_1"}


def test_a_reply_that_does_not_parse_is_kept(client, recorder, script):
    class Forecast(pydantic.BaseModel):
        rain: bool

    script.replies = replies = [completion(content='{"rain": true}'), completion(content="Perhaps")]
    expected = list(replies)
    client.chat.completions.parse(model="gpt-4o", messages=[user("Rain?")], response_format=Forecast)
    with pytest.raises(pydantic.ValidationError):
        client.chat.completions.parse(model="gpt-4o", messages=[user("Rain?")], response_format=Forecast)
    assert replies_again(recorder.path) == expected


def test_each_user_message_shows_once_and_a_side_calls_prompt_does_not(chat, recorder, script):
    script.replies = [completion(content="A"), completion(), 500, *(completion(content=words) for words in "BCD")]
    recorder.start(task := f"Try the key {MADE_UP_KEY} now")
    chat(messages := [{"role": "system", "content": "Be brief."}, user(f"Your task: {task}")])
    chat([user("Give this chat a title")], model="gpt-4o-mini")
    messages.append(user("Again"))
    with pytest.raises(openai.InternalServerError):
        chat(messages)
    chat(messages)
    messages.append(user("Again"))
    chat(messages)
    recorder.message("Thanks", sender="user")
    chat([*messages, user("Thanks")])
    assert [words for _, words in story(recorder.path)][1:] == ["A", "Again", "B", "Again", "C", "Thanks", "D"]


def test_only_the_steps_that_the_program_left_out_are_added(chat, recorder, script):
    script.replies = [first := asks("by_id", "left_out", "by_name"), asks("renamed"), completion(content="Done.")]
    chat(messages := [user("Tidy up")])
    for name, call_id in (("by_name", None), ("other", "id-by_id")):
        recorder.tool(name, call_id=call_id).finish()
    messages += [{"role": "tool", "tool_call_id": call.id, "content": "ok"} for call in messages[-1].tool_calls]
    chat(messages)
    recorder.tool("shell").finish()
    chat([*messages, {"role": "tool", "tool_call_id": "id-renamed", "content": "ok"}])
    assert [who for who, _ in story(recorder.path)] == ["user", "by_name", "other", "left_out", "shell", "assistant"]
    assert replies_again(recorder.path)[0] == first


def test_a_steps_output_in_the_users_name_is_no_message(chat, recorder, script):
    script.replies = [completion(content="Action: ls"), completion(content="Done.")]
    chat(messages := [user("Tidy up")])
    recorder.tool("ls").finish()
    chat([*messages, user("Observation: a.txt")])
    assert [who for who, _ in story(recorder.path)] == ["user", "assistant", "ls", "assistant"]


def test_azure_names_its_provider(recorder, script):
    script.replies = [completion(content="Yes.")]
    azure = recorder.wrap(openai.AzureOpenAI(azure_endpoint=script.url, api_key="made-up", api_version="1"))
    azure.chat.completions.create(model="mine", messages=[user("Rain?")], temperature=openai.omit)
    [call] = records(recorder.path, "llm_call")
    assert (call["provider"], "parameters" in call) == ("azure.ai.openai", False)
