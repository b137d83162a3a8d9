"""Whatever a call used, every way of reporting it gives the same tokens and the same cost."""

from types import SimpleNamespace

import pytest
from genai_prices import calc_price
from hypothesis import given
from hypothesis import strategies as st

from runreel.messages.pricing import cost_of_usage
from runreel.messages.usage import FIGURES, read_usage
from runreel.otlp.usage import take_usage, usage_attributes
from runreel.schema.timestamps import to_datetime
from runreel.schema.values import present

TIME = 1_790_000_000_000
SIZES = st.integers(0, 3) | st.integers(0, 300_000)


@st.composite
def calls(draw):
    fresh, said = draw(SIZES) + 1, draw(SIZES) + 1
    read, written, thought = draw(SIZES), draw(SIZES), draw(SIZES)
    sent, received = fresh + read + written, said + thought
    parts = {"fresh": fresh, "read": read, "written": written, "said": said, "thought": thought}
    return SimpleNamespace(**parts, sent=sent, received=received, total=sent + received)


def reports_of(call):
    cache = {"cached_tokens": call.read, "cache_write_tokens": call.written}
    chat = {"prompt_tokens": call.sent, "total_tokens": call.total, "prompt_tokens_details": cache}
    chat["completion_tokens_details"] = {"reasoning_tokens": call.thought}
    yield read_usage(chat | {"completion_tokens": call.received})
    yield read_usage(chat | {"completion_tokens": call.said})
    yield read_usage({"input_tokens": call.sent, "output_tokens": call.received, "input_tokens_details": cache})
    anthropic = {"cache_read_input_tokens": call.read, "cache_creation_input_tokens": call.written}
    yield read_usage(anthropic | {"input_tokens": call.fresh, "output_tokens": call.received})
    bedrock = {"cacheReadInputTokens": call.read, "cacheWriteInputTokens": call.written, "totalTokens": call.total}
    yield read_usage(bedrock | {"inputTokens": call.fresh, "outputTokens": call.received})
    langchain = {"input_token_details": {"cache_read": call.read, "cache_creation": call.written}}
    yield read_usage(langchain | {"input_tokens": call.sent, "output_tokens": call.received})
    langfuse = {"input_cached_tokens": call.read, "input_cache_creation": call.written}
    yield read_usage(langfuse | {"input": call.fresh, "output": call.said, "output_reasoning_tokens": call.thought})
    span = {"cache_read.input_tokens": call.read, "cache_creation.input_tokens": call.written}
    span |= {"input_tokens": call.sent, "reasoning.output_tokens": call.thought}
    for more in ({"output_tokens": call.received}, {"output_tokens": call.said, "total_tokens": call.total}):
        yield take_usage({f"gen_ai.usage.{name}": count for name, count in (span | more).items()})


@given(calls())
def test_every_report_of_a_call_reads_the_same_and_survives_an_export(call):
    for usage in reports_of(call):
        assert [usage.get(figure, 0) for figure in FIGURES] == [call.sent, call.received, call.read, call.written]
        assert take_usage(present(**usage_attributes(usage))) == usage


@given(calls(), st.sampled_from(["claude-sonnet-4-5", "gpt-5.4", "gemini-2.5-pro", "grok-4", "deepseek-chat"]))
def test_every_report_of_a_call_costs_what_the_price_list_says(call, model):
    units = {"input_tokens": call.sent, "output_tokens": call.received}
    units |= {"cache_read_tokens": call.read, "cache_write_tokens": call.written}
    listed = calc_price(units, model, genai_request_timestamp=to_datetime(TIME)).total_price
    for usage in reports_of(call):
        cost = cost_of_usage(usage, model, "", TIME, {})
        assert (cost.dollars, cost.lacks) == (pytest.approx(float(listed)), "")
