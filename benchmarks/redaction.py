"""Measures redaction: misses on made-up secrets, masks on real recordings, and speed.

Run from the repository's root: python -m benchmarks.redaction [--show] [misses] [corpus] [speed]
"""

import argparse
import json
import random
import re
import time
import timeit
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from runreel.redaction import Policy, redactor_for
from runreel.schema import values
from tests.running import CORPUS
from tests.runreel.redaction import made_up_secrets as made_up

SURROUNDINGS = [("", ""), ("it is ", ".\n"), ("密钥是", "请保存"), ("one\\n", "\\ntwo"), ("\x1b[32m", "\x1b[0m\r\n")]
MASK = re.compile(r"\[REDACTED:[a-z0-9-]+\]")


def streamed(chunks: list[str], found: Counter[str] | None = None) -> str:
    state, output = "", []
    for chunk in chunks:
        masked, state = redactor_for().chunk(chunk, state, found)
        output.append(masked)
    return "".join(output)


def made_up_cases(rng: random.Random, rounds: int) -> Iterator[tuple[str, made_up.Secret, str, str]]:
    for _ in range(rounds):
        for kind, template in made_up.TOKENS:
            yield "vendor tokens", made_up.make(kind, template, rng), *rng.choice(SURROUNDINGS)
        for kind, template in made_up.IN_CONTEXT:
            yield "known by context", made_up.make(kind, template, rng), "$ ", "\n"
        for newline in ("\n", "\r\n", "\\n"):
            yield "private keys", made_up.private_key(rng, newline=newline), *rng.choice(SURROUNDINGS)


def measure_misses(show: bool) -> None:
    """Whole, any random character left is a miss. Split, half of them or more."""
    rng = random.Random(1)
    totals: Counter[str] = Counter()
    misses: Counter[tuple[str, str]] = Counter()
    for group, secret, before, after in made_up_cases(rng, rounds=100):
        text = before + secret.text + after
        cut = len(before) + rng.randrange(1, len(secret.text))
        totals[group] += 1
        for way, output, allowed in (
            ("whole", redactor_for().text(text), 0),
            ("cut once", streamed([text[:cut], text[cut:]]), 0.499),
            ("one character a chunk", streamed(list(text)), 0.499),
        ):
            if made_up.share_let_through(secret, output, before, after) > allowed:
                misses[group, way] += 1
                if show:
                    print(f"  {way}: {text[:90]!r} -> {output[:90]!r}")
    for group, total in totals.items():
        ways = ", ".join(f"{way} {misses[group, way]}" for way in ("whole", "cut once", "one character a chunk"))
        print(f"{group}: {total} secrets; missed {ways}")


def documents_in(path: Path) -> list[values.Json]:
    text = path.read_text(encoding="utf-8")
    lines = text.split("\n") if path.suffix in (".jsonl", ".cast") else [text]
    return [values.clean(values.parse(line)) for line in lines if line.strip()]


def masks_in_context(original: str, masked: str) -> Iterator[str]:
    """Each mask, with what it replaced and the text around it."""
    pieces = MASK.split(masked)
    position = len(pieces[0])
    for mask, following in zip(MASK.findall(masked), pieces[1:], strict=True):
        end = original.find(following[:12], position + 1) if following else len(original)
        before, after = original[max(0, position - 30) : position], original[end : end + 15]
        yield f"{mask} {before!r} {original[position:end][:70]!r} {after!r}"
        position = end + len(following)


def measure_corpus(show: bool) -> None:
    paths = sorted(path for path in CORPUS.glob("*/*") if path.is_file())
    if not paths:
        print("No recordings. Set TEST_SAMPLES_DIR, as docs/contributing.md describes.")
        return
    documents = [document for path in paths for document in documents_in(path)]
    strings = [text for document in documents for text in values.strings_in(document)]
    print(f"{len(paths)} files, {len(strings)} strings, {sum(map(len, strings))} characters")
    for title, policy in (("on write", Policy()), ("hideSecrets adds", Policy(personal=True, builtin=False))):
        found: Counter[str] = Counter()
        masked = [text for item in documents for text in values.strings_in(redactor_for(policy).value(item, found))]
        print(f"{title}: {dict(found)}")
        if show:
            pairs = (pair for pair in zip(strings, masked, strict=False) if pair[0] != pair[1])
            for line, count in Counter(line for pair in pairs for line in masks_in_context(*pair)).items():
                print(f"  {count} x {line}")
    casts = [documents_in(path)[1:] for path in paths if path.suffix == ".cast"]
    recordings = [[event[2] for event in events if event[1] == "o"] for events in casts]
    prose = [text for text in dict.fromkeys(strings) if 20 < len(text) < 20_000 and " " in text]
    measure_streams("terminal recordings", recordings, show)
    measure_streams("other text, 4 characters a chunk", [re.findall(r"(?s).{1,4}", text) for text in prose], show)


def measure_streams(title: str, streams: list[list[str]], show: bool) -> None:
    found: Counter[str] = Counter()
    for chunks in streams:
        output = streamed(chunks, found)
        if show:
            for line in masks_in_context("".join(chunks), output):
                print(f"  {line}")
    print(f"{title}: {sum(map(len, streams))} chunks, masks {dict(found)}")


def microseconds(action: Callable[[], object]) -> float:
    return min(timeit.repeat(action, number=500, repeat=20)) / 500 * 1e6


def hostile_texts() -> dict[str, str]:
    size = 10_000_000
    units = {
        "prose": "The quick brown fox jumps over the lazy dog. ",
        "100,000 keys": f"{made_up.token():<100}",
        "one letter": "a",
        "prefixes": "sk-abcd-",
        "short prefixed words": "hf_abcd ",
        "secret names": "token=",
        "empty assignments": "token = x ",
        "key headers": "-----BEGIN " + "PRIVATE KEY-----\n",
        "URL starts": "://a:b",
        "commands": "mysql -u zip ",
        "password fields": '"element": "Password" {',
        "typing": "password.fill('a')",
        "digits": "+1 2",
        "colour codes": "\x1b[0ma",
        "masks": "[REDACTED:jwt]",
    }
    texts = {name: unit * (size // len(unit)) for name, unit in units.items()}
    return texts | {"random base64": made_up.characters(random.Random(1), "b", size)}


def measure_speed(show: bool) -> None:
    output = ("tests/test_views.py::test_list PASSED in 0.12s, see the log for more\n" * 13)[:860]
    event = {"id": "e41", "tool": "shell", "callId": "call_7", "status": "ok", "exitCode": 0, "durationMs": 412}
    event |= {"cwd": "/srv/app", "output": output}
    started = time.perf_counter()
    redactor = redactor_for(Policy(exceptions=("first use",)))
    redactor.value(event)
    print(f"first use: {(time.perf_counter() - started) * 1e3:.1f} ms")
    redactor = redactor_for()
    leaky = event | {"output": f"{output} {made_up.token()}"}
    _, state = redactor.chunk(output, "")
    print(f"clean event, {len(json.dumps(event))} bytes: {microseconds(lambda: redactor.value(event)):.1f} µs")
    print(f"the same with a key: {microseconds(lambda: redactor.value(leaky)):.1f} µs")
    print(f"clean chunk, {len(output)} bytes: {microseconds(lambda: redactor.chunk(output, state)):.1f} µs")
    for name, text in hostile_texts().items():
        tenth, whole = (timeit.timeit(partial(redactor.text, part), number=1) for part in (text[:1_000_000], text))
        print(f"{name}: 1 MB {tenth:.2f} s, 10 MB {whole:.2f} s")


def main() -> None:
    measures = {"speed": measure_speed, "misses": measure_misses, "corpus": measure_corpus}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(measures)}; all by default")
    parser.add_argument("--show", action="store_true", help="print each miss and each mask")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(measures):
        parser.error(f"unknown measure: {', '.join(sorted(unknown))}")
    for name in arguments.names or measures:
        measures[name](arguments.show)


if __name__ == "__main__":
    main()
