from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runreel.errors import InvalidInput
from runreel.rerun.differences import Difference
from runreel.rerun.folders import Folders
from runreel.rerun.noise import Noise
from tests.runreel.rerun.agents import Agent, ask, openai_client, says, writes

STORY = writes("chat", "a.txt"), writes("chat", "b.txt", number=2), says("chat", "Done.")


def asking(*prompts, **options):
    return lambda urls: [ask(urls, prompt, **options) for prompt in prompts]


def answers(*texts):
    return [says("chat", text) for text in texts]


@pytest.mark.parametrize(
    "prompts",
    [
        [f"Describe the {animal}." for animal in ("cat", "dog", "eel", "fox", "gnu", "hen")],
        # They differ only in what is otherwise noise.
        [f"What happened on 2026-03-0{day}?" for day in range(1, 7)],
    ],
)
def test_concurrent_calls_get_their_own_replies_in_any_order(runs, prompts):
    runs.record(asking(*prompts, system="Today is 2026-05-05."), *answers(*map(str.upper, prompts)))

    def agent(urls):
        with ThreadPoolExecutor(6) as threads:
            return list(threads.map(lambda prompt: ask(urls, prompt, "Today is 2026-06-06."), prompts[::-1]))

    rerun = runs.rerun(agent)
    assert (rerun.result, rerun.report) == ([prompt.upper() for prompt in prompts[::-1]], "")


def test_one_request_made_twice_gets_both_replies_and_no_third(runs):
    runs.record(asking("Roll.", "Roll."), *answers("4", "2"))
    assert runs.rerun(asking("Roll.", "Roll.")).result == ["4", "2"]
    assert (
        runs.rerun(asking(*["Roll."] * 3)).report == "Model call 3 of this run is made more often than it was recorded."
    )


def test_a_call_that_could_be_either_of_two_is_not_guessed(runs):
    runs.record(lambda urls: [ask(urls, "Judge.", role) for role in ("Be kind.", "Be harsh.")], *answers("Good", "Bad"))
    rerun = runs.rerun(asking("Judge.", system="Be fair."))
    assert isinstance(rerun.result, openai.BadRequestError)
    assert "differs from each of 2 recorded calls" in rerun.report


def test_a_difference_is_told_once_at_the_first_call_that_has_it(runs):
    runs.record(Agent("chat", system="Be brief.\nWrite files."), *STORY)
    changed = Agent("chat", system="Be brief.\nWrite poems.", result="Wrote {path}.!", options={"temperature": 0.5})
    rerun = runs.rerun(changed)
    assert rerun.result == "Done."
    assert rerun.report.splitlines() == [
        "Call 1 (seq 2) differs from the recording.",
        "  the system prompt:",
        "      Be brief.",
        "    - Write files.",
        "    + Write poems.",
        "  the setting temperature, which is new:",
        "    + 0.5",
        "Call 2 (seq 6) differs from the recording.",
        "  the result of write:",
        "    - Wrote a.txt.",
        "    + Wrote a.txt.!",
        "Call 3 (seq 10) differs from the recording.",
        "  the result of write:",
        "    - Wrote b.txt.",
        "    + Wrote b.txt.!",
    ]


def test_calls_that_are_never_made_are_told(runs):
    runs.record(asking("One?", "Two?", "Three?"), *answers("1", "2", "3"))
    report = runs.rerun(asking("One?")).report
    assert report == "2 recorded calls were never made (unused), from call 2 (seq 5).\n  Its request ended with: Two?"


def test_an_attempt_that_failed_is_skipped_but_a_refusal_that_the_agent_handles_is_served(runs):
    def agent(urls):
        client, messages = openai_client(urls), [{"role": "user", "content": "Hi"}]
        for model in ("retired", "gpt-4o", "gpt-4o"):
            try:
                return model, client.chat.completions.create(model=model, messages=messages).choices[0].message.content
            except (openai.NotFoundError, openai.RateLimitError):
                continue
        return None

    assert runs.record(agent, 404, 429, says("chat", "Hello.")) == ("gpt-4o", "Hello.")
    rerun = runs.rerun(agent)
    assert (rerun.result, rerun.report) == (("gpt-4o", "Hello."), "")


def test_users_add_their_own_noise(runs):
    runs.record(asking("Build #41 failed."), *answers("Sorry."))
    assert runs.rerun(asking("Build #77 failed.")).report
    assert runs.rerun(asking("Build #77 failed."), noise=[r"#\d+"]).report == ""
    with pytest.raises(InvalidInput, match="not a valid regular expression"):
        Noise(["("])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("at 2026-12-26T10:00:01.123456+00:00.", "at 2027-01-02T23:59:59Z."),
        ("Today is Saturday, December 26, 2026.", "Today is Monday, May 3, 2027."),
        ("Today's date: Sat Dec 26 2026", "Today's date: Tue Jan 05 2027"),
        ("Sat Dec 26 10:00:01 UTC 2026", "Tue Jan  5 09:10:11 UTC 2027"),
        ("-rw-r--r-- 1 me 12 Dec 26 10:00 a.py", "-rw-r--r-- 1 me 12 Jan  5 09:10 a.py"),
        ("3 passed in 0.12s", "3 passed in 1m 2.5s"),
        ("ok (1.93ms)\n# duration_ms 41.2", "ok (12ms)\n# duration_ms 7"),
        ("Chunk ID: 0af3b1\nWall time: 0.0021 seconds", "Chunk ID: fedcba\nWall time: 1 seconds"),
        (
            '{\\"wall_time_seconds\\":1e-06,\\"chunk_id\\":\\"123456\\"}',
            '{\\"wall_time_seconds\\":0.2,\\"chunk_id\\":\\"9a8b7c\\"}',
        ),
        ("Process Group PGID: 4121", "Process Group PGID: 77"),
        ("task_id: ses_4a1b2c3d4ffeAbCdEfGh123456", "task_id: ses_9z8y7x6w5ffeQrStUvWx654321"),
        ('{"at": 1798280000.25, "in": "/tmp/tmpab_12xyz/a"}', '{"at": 1798283333.5, "in": "/tmp/tmp00zzqqrr/a"}'),
        ("<Cart object at 0x7f3a2c1b9d50>", "<Cart object at 0x7f0000aa1110>"),
    ],
)
def test_noise_is_no_difference(one, other):
    assert Noise().without(one)[0] == Noise().without(other)[0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3 passed in 0.12s", "2 passed in 0.12s"),
        ("timeout: 30s", "timeout: 60s"),
        ("Order 1042 cost 35.50", "Order 1042 cost 35.60"),
        ("version 1.2.3", "version 1.2.4"),
        ("account 123456789012345", "account 123456789012346"),
        ("call read_configuration_file", "call read_configuration_line"),
        ("Meet at 10:30", "Meet at 11:30"),
    ],
)
def test_a_real_change_is_not_noise(one, other):
    assert Noise().without(one)[0] != Noise().without(other)[0]


@pytest.mark.parametrize(
    ("recorded", "here"),
    [
        ("cd /app && cat /app/a.py.", "cd /new && cat /new/a.py."),
        ("gcc -I/app/include file:///app/a '/app' in /app.", "gcc -I/new/include file:///new/a '/new' in /new."),
        (r"patch(\"x\n/app/a\")", r"patch(\"x\n/new/a\")"),
        ("/app2 /app-old /app.bak /srv/app src/app https://a.example/app", None),
    ],
)
def test_only_whole_paths_are_moved(recorded, here):
    assert Folders({"/app": "/new"}).moved(recorded) == (here or recorded)


def test_arguments_stay_json_and_thinking_stays_as_it_was_signed():
    thinking = {"type": "thinking", "thinking": "See /app/a."}
    moved = Folders({"/app": '/my "new" app'}).moved_reply([thinking, {"arguments": '{"path":"\\/app\\/a"}'}])
    assert moved == [thinking, {"arguments": '{"path": "/my \\"new\\" app/a"}'}]


paths = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map(lambda names: "/" + "/".join(names))


@settings(max_examples=30)
@given(paths, paths, paths)
def test_a_file_of_the_old_folder_is_the_same_file_of_the_new_even_if_one_folder_holds_the_other(old, new, file):
    folders = Folders({old: new})
    assert folders.moved(f"see {old}{file}") == f"see {new}{file}"
    # A path that still names the old folder is no difference, unless it can be read as one in the new.
    if not f"{old}{file}/".startswith(f"{new}/"):
        assert folders.settled(f"see {old}{file}") == f"see {new}{file}"


def test_a_diff_is_short_and_shows_where_a_long_line_changes():
    lines = Difference("it", "x" * 900 + " cat " + "y" * 900, "x" * 900 + " dog " + "y" * 900 + "\nmore" * 50).lines()
    assert " cat " in lines[1]
    assert " dog " in lines[2]
    assert (len(lines), lines[-1]) == (9, "  + … and 45 more lines")
    assert max(map(len, lines)) < 160


def test_the_home_above_a_coding_agents_folder_is_noise():
    prompt = "Skills are in `{}/.codex/skills`, and notes in {}/notes."
    laptop, ci, moved = (
        Noise().without(prompt.format(*homes))[0]
        for homes in (("/Users/me", "/srv"), ("/home/runner", "/srv"), ("/Users/me", "/opt"))
    )
    assert laptop == ci != moved
