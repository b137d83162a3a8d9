import json
import random
from collections import Counter

import pytest

from runreel.redaction import Policy, masks_in, redactor_for
from runreel.redaction.vendors import FORMATS
from runreel.schema.values import flatten
from tests.runreel.redaction import made_up_secrets as made_up

redactor = redactor_for()
KEY = made_up.token()
MASK = "[REDACTED:github-token]"
SURROUNDINGS = [
    ("", ""),
    ("It is ", "."),
    ("它是", "请保存"),
    ('{"log": "one\\n', '\\ntwo"}'),
    ("\\u662f", "\\u3002"),
    ("\x1b[1;32m", "\x1b[0m"),
    ("\\u001b[32m", "\\u001b[0m"),
    ("https://example.com/?q=a%20", "&page=2"),
]


def test_every_format_has_a_made_up_key():
    kinds = {form.kind for form in FORMATS}
    assert kinds == {kind for kind, _ in made_up.TOKENS}
    assert len({kind.split("-")[0] for kind in kinds}) >= 50


@pytest.mark.parametrize(("kind", "template"), made_up.TOKENS)
def test_a_vendors_key_is_masked_by_name(kind, template):
    rng = random.Random(template)
    for before, after in SURROUNDINGS[:-1] if kind == "azure-secret" else SURROUNDINGS:
        found = Counter()
        masked = redactor.text(before + made_up.make(kind, template, rng).text + after, found)
        assert masked == f"{before}[REDACTED:{kind}]{after}"
        assert found == {kind: 1}


@pytest.mark.parametrize(("kind", "template"), made_up.IN_CONTEXT)
def test_context_gives_a_secret_away(kind, template):
    secret = made_up.make(kind, template, random.Random(template))
    masked = redactor.text(secret.text)
    assert masks_in(masked) == {kind: 1}
    assert made_up.share_let_through(secret, masked) == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("电话13800138000请回电", "电话[REDACTED:phone]请回电"),
        ("+86 138 0013 8000, 138-0013-8000", "[REDACTED:phone], [REDACTED:phone]"),
        (f"密钥是{made_up.token('api-key')}。", "密钥是[REDACTED:api-key]。"),
        ("POSTGRES_PASSWORD=postgres make", "POSTGRES_PASSWORD=[REDACTED:password] make"),
        ("password: swordfish\nuser: bob", "password: [REDACTED:password]\nuser: bob"),
        ("the password: hunter2.", "the password: [REDACTED:password]."),
        ('api_key: str = "open-sesame"', 'api_key: str = "[REDACTED:secret]"'),
        (r'{"password": "a\"b c", "n": 1}', '{"password": "[REDACTED:password]", "n": 1}'),
        ("<password>hunter2</password>", "<password>[REDACTED:password]</password>"),
        ("mysql://root:p@ss@db/app", "mysql://root:[REDACTED:url-password]@db/app"),
        (f"GITHUB_TOKEN={KEY}", f"GITHUB_TOKEN={MASK}"),
        (f"Authorization: Bearer {KEY}", f"Authorization: Bearer {MASK}"),
        (f"https://x:{KEY}@example.com", f"https://x:{MASK}@example.com"),
        (f"no line break{KEY}", f"no line break{MASK}"),
        (f"\x1b[31m{KEY[:4]}\x1b[m\x1b[K{KEY[4:]} ok", f"\x1b[31m{MASK} ok"),
        ("\x1b[31mPASSWORD\x1b[m\x1b[K=hunter2", "\x1b[31mPASSWORD\x1b[m\x1b[K=[REDACTED:password]"),
    ],
)
def test_only_the_secret_goes(text, expected):
    assert redactor.text(text) == expected
    assert redactor.value([text]) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "risk-adjusted-return-on-capital-employed",
        "sk-learn-compatible-estimators-for-everyone",
        '{"total_tokens": 1234567890, "max_tokens": 4096, "eos_token": "Ab3dEf9hIj"}',
        "1712200000000 and 1712200000 and 0.13800138000 and 17179869184",
        "+1712200000000\n+2024-01-15 12:00:00 +0800",
        "https://github.com/a/b/actions/runs/15123456789",
        "123e4567-e89b-12d3-a456-426614174000",
        "commit 84f0dd0a13800138000b5f2c9e7d41a6b3c8d9e0",
        "token = get_token()",
        "password = self.password",
        "password = form.cleaned_data['password1']",
        "Client(api_key=api_key, password=password, token=t0)",
        "def login(password: str, token: Optional[str] = None):",
        "if password == other1: pass",
        'getpass("Password: ") or input("Token:")',
        "API_KEY=$OPENAI_API_KEY PASSWORD=${DB_PASSWORD} TOKEN=<your token> SECRET=your-secret-here",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "ghp_" + "x" * 36,
        "Use the --token option, or --password PASSWORD.",
        "PWD=/srv/app npm_config_cache=/tmp",
        "http://localhost:8000/a@b and postgres://user:password@host",
        "Bearer authentication is described below.",
        'if line.startswith("-----BEGIN ' + 'PRIVATE KEY-----"):\n    return load_pem_private_key(line)',
        "bob@example.com /home/bob 10.1.2.3",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redactor.text(text) == text


@pytest.mark.parametrize("label", ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " ", "\n    12→", "\n-", '\\n"\n    "'])
def test_a_private_key_is_masked_however_its_lines_are_joined(label, newline):
    key = made_up.private_key(random.Random(1), label, newline)
    assert redactor.text(f"key:\n{key.text}\ndone") == "key:\n[REDACTED:private-key]\ndone"


def test_a_private_key_that_is_cut_off_takes_nothing_else_with_it():
    lines = made_up.private_key(random.Random(1)).text.split("\n")
    for count in (2, 5, len(lines) - 1):
        assert redactor.text("\n".join([*lines[:count], "$ ls -l"])) == "[REDACTED:private-key]\n$ ls -l"


def test_an_encoded_image_is_not_broken_by_a_chance_prefix():
    rng = random.Random(1)
    image = made_up.characters(rng, "b", 500) + "/AIza" + made_up.characters(rng, "a", 500)
    assert redactor.text(image) == image


def test_every_one_of_many_keys_is_masked():
    found = Counter()
    assert redactor.text(f"é {KEY} " * 5000, found) == f"é {MASK} " * 5000
    assert found == {"github-token": 5000}


@pytest.mark.parametrize("policy", [Policy(), Policy(("[A-Z]{8}",), literals=("token", "]"), personal=True)])
def test_masking_twice_changes_and_counts_nothing(policy):
    rng = random.Random(1)
    fillers = ["", " ", "\n", "\\n", '"', "=", ": ", "是", "password", "token", "Bearer ", "\x1b[0m", "@", "/home/"]
    for _ in range(500):
        secrets = [made_up.make(*rng.choice(made_up.TOKENS + made_up.IN_CONTEXT), rng).text for _ in range(3)]
        text = "".join(secret + "".join(rng.choices(fillers, k=2)) for secret in secrets)
        first, second = Counter(), Counter()
        once = redactor_for(policy).text(text, first)
        assert redactor_for(policy).text(once, second) == once
        assert redactor_for(policy).value([text]) == [once]
        assert (first, second) == (masks_in(once), {})


def test_a_value_is_masked_in_strings_and_keys_and_is_not_changed():
    value = {"title": f"Use {KEY}", "error": {"lines": [KEY, 1, None]}, KEY: True}
    original = json.dumps(value)
    found = Counter()
    assert redactor.value(value, found) == {"title": f"Use {MASK}", "error": {"lines": [MASK, 1, None]}, MASK: True}
    assert found == {"github-token": 3}
    assert json.dumps(value) == original


def test_the_given_value_is_never_changed():
    value = {"usage": {"total_tokens": 5}}
    before = repr(value)
    assert repr(redactor.value(value)) == before
    assert redactor.value({**value, "password": "hunter2hunter2"})["usage"] is not value["usage"]
    assert repr(value) == before


def test_masked_keys_do_not_collide():
    masked = redactor.value({KEY: 1, made_up.token(seed=1): 2, MASK: 3})
    assert masked == {f"{MASK} (2)": 1, f"{MASK} (3)": 2, MASK: 3}
    assert redactor.value(masked) == masked


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ({"password": "correct horse 4711"}, "password"),
        ({"db": {"userPassword": 4711}}, "password"),
        ({"apiKey": "open4711"}, "secret"),
        ({"token": "a4711bcdef"}, "secret"),
        ({"headers": {"Authorization": ["Bearer a4711"]}}, "bearer-token"),
        ([["accept", "*/*"], ["authorization", "Basic a4711"]], "basic-auth"),
        ([{"name": "Cookie", "value": "sid=4711"}], "cookie"),
        ([{"key": "db.password", "value": {"stringValue": "4711"}}], "password"),
        (["deploy", "--token", "a4711", "--yes"], "secret"),
        ({"arguments": json.dumps({"client_secret": "a4711"})}, "secret"),
        ({"phone": 13800134711}, "phone"),
    ],
)
def test_a_value_under_a_secret_name_is_masked(value, kind):
    found = Counter()
    masked = redactor.value(value, found)
    assert "4711" not in json.dumps(masked)
    assert redactor.value(masked, found) == masked
    assert found == {kind: 1}


@pytest.mark.parametrize(
    "value",
    [
        {"total_tokens": 13800138000, "max_tokens": "4096", "token": " the", "key": "Enter"},
        {"properties": {"password": {"type": "string"}}, "required": ["password", "email"]},
        {"password": "", "secret": None, "api_key": "${API_KEY}", "has_password": True},
        {"nextPageToken": "CiAKGjBpNDd2Nmp2", "pwd": "/srv/app"},
        {"secret": "blob:image/png;sha256," + "0a" * 32},
        {"image": "data:image/png;base64,AA/" + made_up.token("aws-key")},
    ],
)
def test_an_ordinary_value_is_left_alone(value):
    assert redactor.value(value) == value


def test_text_that_only_begins_as_a_data_uri_is_scanned():
    assert redactor.value(f"data:image/png;base64,AAAA {KEY}") == f"data:image/png;base64,AAAA {MASK}"


def test_a_private_key_in_a_list_of_lines_is_masked():
    lines = ["+" + line for line in made_up.private_key(random.Random(1)).text.split("\n")]
    masked = redactor.value({"lines": [" before", *lines, " after"]})["lines"]
    assert [line for line in masked if line] == [" before", "+[REDACTED:private-key]", " after"]


@pytest.mark.parametrize("seed", range(5))
def test_scanning_a_batch_at_once_finds_every_value_that_needs_masking(seed):
    rng = random.Random(seed)
    values = [{"note": rng.choice(["plain", "curl -s", "a -u b:", "北京", ""])} for _ in range(450)]
    for kind, template in rng.sample([*made_up.TOKENS, *made_up.IN_CONTEXT], 60):
        secret = made_up.make(kind, template, rng).text
        values[rng.randrange(len(values))] = rng.choice([secret, {secret: 1}, {"a": ["b", secret]}])
    values[rng.randrange(len(values))] = {"password": "swordfish"}
    values[rng.randrange(len(values))] = f"{KEY[:2]}\x1b[1m{KEY[2:]}"
    leaking = {at for at, value in enumerate(values) if redactor.value(value) != value}
    suspects = redactor.suspects([flatten(value) for value in values])
    assert len(leaking) > 50
    assert leaking <= suspects
    assert len(suspects) < len(values) / 2
