from runreel.messages.usage_merging import of_layers, updated

PLAIN = {"inputTokens": 30, "outputTokens": 7}
CACHED = PLAIN | {"cacheReadTokens": 20}


def test_a_stream_adds_to_what_it_has_said():
    start = {"inputTokens": 30, "outputTokens": 1, "cacheWriteTokens": 9, "cacheWrite1hTokens": 9, "costUsd": 0.1}
    assert updated(start, {"outputTokens": 7}) == PLAIN | {"cacheWriteTokens": 9, "cacheWrite1hTokens": 9}


def test_a_restatement_does_not_erase_the_cache_but_a_correction_does():
    assert updated(CACHED, PLAIN | {"cacheReadTokens": 0}) == CACHED
    corrected = {"inputTokens": 10, "outputTokens": 7, "cacheReadTokens": 0}
    assert updated(CACHED | {"estimatedCostUsd": 1.0}, corrected) == corrected


def test_an_outer_span_adds_a_cost_unless_it_worked_that_out_from_worse_figures():
    estimate = {"estimatedCostUsd": 1.0}
    assert of_layers([CACHED, CACHED | estimate]) == of_layers([CACHED, estimate]) == CACHED | estimate
    assert of_layers([CACHED, PLAIN | estimate | {"unexplainedTokens": 5}]) == CACHED
    assert (
        of_layers([CACHED, PLAIN | {"costUsd": 1.0}])
        == of_layers([{"costUsd": 1.0}, CACHED])
        == CACHED | {"costUsd": 1}
    )
