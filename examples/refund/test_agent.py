from pathlib import Path

import pytest
from agent import settle


@pytest.mark.runreel("runs/refund.jsonl")
def test_a_damaged_order_is_refunded(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    settle("Order 1042 came in pieces. I would like my money back.")
    assert Path("refunds.txt").read_text() == "Order 1042: $35\n"
