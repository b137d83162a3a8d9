from tests.runreel.formats.samples import MINI_V1, MINI_V2, SWE_AGENT, imported


def test_steps_take_the_task_from_the_history(creator):
    [run] = imported(creator, SWE_AGENT)
    assert run.said == [("system", "Be brief"), ("user", "Fix it"), ("assistant", "Look")]
    assert [(call["tool"], call["toolName"]) for call in run.calls] == [
        ("text_editor", "open"),
        ("text_editor", "edit"),
        ("terminal", "find_file"),
    ]
    assert (run.calls[1]["path"], run.calls[1]["diff"]) == ("a.py", "@@ -2,1 +2,1 @@\n-old\n+new")
    assert (run.calls[2]["actionId"], run.calls[2]["arguments"]) == ("c", {"file_name": "b.py"})
    assert (run.results[2]["durationMs"], run.tokens) == (250, [3, 300, 9])
    assert [event["fileName"] for event in run.of("file")] == ["submission.diff"]


def test_mini_runs_only_a_reply_with_one_command(creator):
    [run] = imported(creator, MINI_V1)
    assert [text for sender, text in run.said if sender == "user"] == ["Fix it"]
    assert (run.steps, run.results[0]["exitCode"], run.tokens) == ([("bash", "error")], 2, [2, 30, 4])


def test_mini_with_tool_calls_keeps_its_times_and_answers_the_submission(creator):
    [run] = imported(creator, MINI_V2)
    assert run.steps == [("bash", "success")] * 2
    assert [run.events[0]["timestamp"], run.results[0]["timestamp"]] == [1750000000500, 1750000002000]


def test_a_run_that_hit_a_limit_is_an_error(creator):
    [run] = imported(creator, MINI_V1 | {"info": {"exit_status": "LimitsExceeded"}})
    assert run.session["status"] == "error"
