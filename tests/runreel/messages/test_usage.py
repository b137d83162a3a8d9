import pytest

from runreel.messages.usage import read_logged_usage, read_usage


@pytest.mark.parametrize(
    "usage",
    [
        {"inputTokens": 30, "outputTokens": "7", "cacheReadTokens": 20},
        {"prompt_tokens": 30, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 20}},
        {"input_tokens": 30, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 20}},
        {"input_tokens": 10, "output_tokens": 7, "cache_read_input_tokens": 20},
    ],
)
def test_the_input_includes_the_cache_in_every_spelling(usage):
    assert (
        read_usage(usage) == read_logged_usage(usage) == {"inputTokens": 30, "outputTokens": 7, "cacheReadTokens": 20}
    )


def test_the_names_that_logs_use_count_only_in_logs():
    usage = {"prompt_tokens": 30, "cache_write_tokens": 20}
    assert read_usage(usage) == {"inputTokens": 30}
    assert read_logged_usage(usage) == {"inputTokens": 30, "cacheWriteTokens": 20}
