import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
BY_HAND = re.compile(r"\.cursor\(|\.extra\(|\.raw\(|RawSQL|bulk\.(select|among)")


def test_no_sql_is_written_outside_the_db_folder():
    sources = [path for package in ("*_app", "replay_project") for path in ROOT.glob(f"{package}/**/*.py")]
    # It runs only what the ORM wrote.
    sources.remove(ROOT / "sessions_app/repeated_query.py")
    folders = {path.parent.relative_to(ROOT).as_posix() for path in sources if BY_HAND.search(path.read_text())}
    assert folders == {"events_app/db"}
