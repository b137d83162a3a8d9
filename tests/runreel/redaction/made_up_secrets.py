"""Secrets in the shapes that vendors issue, built at run time so that the repository holds none."""

import base64
import random
import re
import string
import textwrap
from typing import NamedTuple

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "L": string.ascii_letters,
    "U": string.ascii_uppercase + "234567",
    "u": string.ascii_letters + string.digits + "-_",
}
UUID = "<h8>-<h4>-<h4>-<h4>-<h12>"

# <a32> stands for 32 characters of alphabet "a". What comes before a | identifies the key and is not secret.
TOKENS = [
    tuple(entry.replace("UUID", UUID).split("=", 1))
    for entry in """
    runreel-invitation=rri_<a32>
    runreel-key=rr_<a8>.|<a32>  runreel-share-key=rrs_<a32>  anthropic-key=sk-ant-api03-<u93>AA
    openai-key=sk-proj-<u156>  openai-key=sk-svcacct-<u156>  openrouter-key=sk-or-v1-<h64>  langfuse-key=sk-lf-UUID
    api-key=sk-<a48>  api-key=sk-<h32>  api-key=sk-<u22>  huggingface-token=hf_<L34>  groq-key=gsk_<a52>
    xai-key=xai-<a80>  perplexity-key=pplx-<a48>  replicate-token=r8_<a37>  cerebras-key=csk-<l48>
    fireworks-key=fw_<a24>  together-key=tgp_v1_<u43>  nvidia-key=nvapi-<u64>  langsmith-key=lsv2_pt_<h32>_<h10>
    llamacloud-key=llx-<a48>  pinecone-key=pcsk_<a6>_<a63>  jina-key=jina_<h32><u28>  tavily-key=tvly-dev-<a32>
    firecrawl-key=fc-<h32>  e2b-key=e2b_<h40>  apify-token=apify_api_<a36>  browserbase-key=bb_live_<u27>
    wandb-key=wandb_v1_<a27>_<a49>  aws-key=AKIA<U16>  aws-key=ASIA<U16>  aws-key=ABSK<b128>  google-key=AIzaSy<u33>
    google-secret=GOCSPX-<u28>  google-token=ya29.<u160>  google-token=1//0<u99>  azure-secret=<a3>8Q~<u34>
    alibaba-key=LTAI<a20>  tencent-key=AKID<a32>  volcengine-key=AKLT<a43>  digitalocean-token=dop_v1_<h64>
    heroku-key=HRKU-<u60>  fly-token=fm2_<b200>  netlify-token=nfp_<a36>  vercel-token=vcp_<a56>  render-key=rnd_<a28>
    tailscale-key=tskey-auth-<a12>-<a32>  pulumi-token=pul-<h40>  terraform-token=<a14>.atlasv1.|<a67>
    vault-token=hvs.<u90>  doppler-token=dp.st.dev.<a43>  onepassword-token=ops_eyJ<a250>
    age-key=AGE-SECRET-KEY-1<U58>  databricks-token=dapi<h32>  supabase-key=sbp_<h40>  supabase-key=sb_secret_<u31>
    planetscale-token=pscale_tkn_<u43>  neon-key=napi_<l64>  airtable-token=pat<a14>.|<h64>  github-token=ghp_<a36>
    github-token=ghs_<a36>  github-token=github_pat_<a22>_<a59>  gitlab-token=glpat-<u20>
    atlassian-token=ATATT3<u177>=<U8>  bitbucket-token=ATBB<a32>  npm-token=npm_<a36>  pypi-token=pypi-AgE<u150>
    rubygems-key=rubygems_<h48>  nuget-key=oy2<l43>  docker-token=dckr_pat_<u27>  jfrog-token=AKCp<a69>
    circleci-token=CCIPAT_<a22>_<h40>  buildkite-token=bkua_<h40>  sonar-token=squ_<h40>
    sourcegraph-token=sgp_<h16>_<h40>  postman-key=PMAK-<h24>-<h34>  sentry-token=sntryu_<h64>
    grafana-token=glsa_<a32>_<h8>  newrelic-key=NRAK-<U27>  dynatrace-token=dt0c01.<U24>.<U64>  posthog-key=phx_<a47>
    slack-token=xoxb-<d12>-<d13>-<a24>  slack-webhook=hooks.slack.com/services/T<U10>/B<U10>/|<a24>
    discord-token=MT<a24>.<u6>.|<u38>  discord-webhook=discord.com/api/webhooks/<d19>/|<u68>
    telegram-token=<d10>:AA|<u33>  feishu-webhook=open.feishu.cn/open-apis/bot/v2/hook/UUID  twilio-key=SK<h32>
    sendgrid-key=SG.<u22>.<u43>  mailgun-key=key-<h32>  brevo-key=xkeysib-<h64>-<a16>  resend-key=re_<a8>_|<a24>
    notion-token=ntn_<d11><a35>  linear-key=lin_api_<a40>  figma-token=figd_<u40>  hubspot-token=pat-na1-UUID
    dropbox-token=sl.<u136>  mapbox-token=sk.eyJ<u60>.<u22>  stripe-key=sk_live_<a99>  stripe-key=whsec_<a32>
    square-token=sq0atp-<u22>  shopify-token=shpat_<h32>  jwt=eyJ<u33>.eyJ<u80>.<u43>
    """.split()  # noqa: SIM905
]

# Secrets with no shape of their own, in the text that gives them away.
IN_CONTEXT = [
    ("password", "DB_PASSWORD=<a16>"),
    ("password", "PASSWORD=<a6>&(<a8>"),
    ("password", "  password: <l14>"),
    ("password", '{"password": "<a8> <a8>"}'),
    ("password", '{\\"password\\": \\"<a16>\\"}'),
    ("password", "mysql --password <a16> -h db"),
    ("password", "Server=db;Pwd=<a12>7<a3>;Port=1"),
    ("password", "curl -s -u admin:<a16> example.com"),
    ("password", "密码：<a16>"),
    ("password", "mysqldump -u app -p<a16> shop"),
    ("password", "redis-cli -h cache -a '<a8> <a8>' PING"),
    ("password", "sshpass -p <a16> ssh -p 2222 build"),
    ("password", '["docker", "login", "-p", "<a16>"]'),
    ("password", '{"element": "Password textbox", "ref": "e4", "text": "<a16>"}'),
    ("password", "await page.getByLabel('Password').fill('<a16>');"),
    ("secret", "aws_secret_access_key = <b40>"),
    ("secret", "client = Client(api_key='<h32>')"),
    ("secret", 'os.environ["SERVICE_TOKEN"] = "<a24>"'),
    ("secret", "deploy --token <a24> --yes"),
    ("secret", "https://example.com/feed?access_token=<h32>&page=2"),
    ("secret", '{"name": "API_KEY", "value": "<a24>"}'),
    ("secret", "X-Api-Key: <h32>"),
    ("bearer-token", "curl -H 'Authorization: Bearer <u40>' example.com"),
    ("bearer-token", "send Bearer <a40> with it"),
    ("basic-auth", "Authorization: Basic <a30>=="),
    ("cookie", "Cookie: sid=<a32>"),
    ("url-password", "postgres://app:<a16>@db.internal:5432/app"),
    ("url-password", "redis://:<a20>@cache"),
    ("phone", "电话138<d8>请回电"),
    ("phone", "call +44 7<d3> <d6> today"),
    ("phone", "call +1 (415) <d3>-<d4> today"),
]

_SLOT = re.compile(r"<(\w)(\d+)>")


class Secret(NamedTuple):
    kind: str
    text: str
    places: list[int]
    """Where in the text its random characters are."""

    @property
    def random_part(self) -> str:
        return "".join(self.text[place] for place in self.places)


def characters(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(ALPHABETS[alphabet], k=length))


def make(kind: str, template: str, rng: random.Random) -> Secret:
    def fill(part: str) -> str:
        return _SLOT.sub(lambda slot: characters(rng, slot[1], int(slot[2])), part)

    public, _, private = template.rpartition("|")
    start = fill(public)
    layout = _SLOT.sub(lambda slot: "\0" * int(slot[2]), private)
    places = [len(start) + place for place, character in enumerate(layout) if character == "\0"]
    return Secret(kind, start + fill(private), places)


def token(kind: str = "github-token", seed: int = 0) -> str:
    """A key of this kind, the same for the same seed."""
    template = next(template for name, template in TOKENS if name == kind)
    return make(kind, template, random.Random(seed)).text


def private_key(rng: random.Random, label: str = "RSA ", newline: str = "\n", size: int = 400) -> Secret:
    lines = textwrap.wrap(base64.b64encode(b"\x30\x82" + rng.randbytes(size)).decode(), 64)
    header, footer = (f"-----{word} {label}PRIVATE KEY-----" for word in ("BEGIN", "END"))
    text = newline.join([header, *lines, footer])
    places = [place for line in lines for place in range(text.rindex(line), text.rindex(line) + len(line))]
    return Secret("private-key", text, places)


def share_let_through(secret: Secret, output: str, before: str = "", after: str = "") -> float:
    """The share of the random characters that the output still has, before the first mask and after it."""
    text = before + secret.text + after
    pieces = re.split(r"\[REDACTED:[a-z0-9-]+\]", output)
    if len(pieces) == 1:
        return 1.0
    kept = set(range(len(pieces[0]))) | set(range(len(text) - len(pieces[-1]), len(text)))
    between_masks = sum(len(piece) for piece in pieces[1:-1])
    return (sum(len(before) + place in kept for place in secret.places) + between_masks) / len(secret.places)
