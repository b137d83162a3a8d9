from tests.runreel.formats.samples import ATIF, BASE64, atif_step, imported


def test_results_pair_by_id_or_position_and_a_subagent_nests(creator):
    [run] = imported(creator, ATIF)
    assert run.said == [("user", "Fix it")]
    assert [(each["actionId"], each["status"], each["result"], each.get("parentActionId")) for each in run.results] == [
        ("s", "error", "no", "b"),
        ("b", "success", "Nothing", None),
        ("a", "success", "", None),
        ("c", "success", "", None),
        ("d", "success", "$ ls", None),
    ]
    assert run.results[2]["attachments"][0]["url"].startswith("blob:image/png")
    assert BASE64 not in str(run.events)
    assert run.tokens == [3, 100, 5]


def test_final_metrics_count_where_the_steps_have_none(creator):
    totals = {"total_prompt_tokens": 70, "total_completion_tokens": 7}
    [run] = imported(
        creator, ATIF | {"steps": [atif_step({}, [])], "subagent_trajectories": [], "final_metrics": totals}
    )
    assert run.tokens == [1, 70, 7]


def test_trajectories_that_share_a_session_id_stay_apart(creator):
    other = ATIF | {"steps": [{"source": "user", "message": "Summarise"}]}
    assert [run.session["title"] for run in imported(creator, (ATIF, other))] == ["Fix it", "Summarise"]
