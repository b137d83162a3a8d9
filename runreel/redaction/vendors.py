"""The token formats that vendors publish: a prefix, then a run of one alphabet."""

from typing import NamedTuple

from runreel.redaction.shapes import Alphabet

HEX, UPPER, ALNUM, WORD = Alphabet.HEX, Alphabet.UPPER, Alphabet.ALNUM, Alphabet.WORD
URLSAFE, DOTTED, BASE64, PATH = Alphabet.URLSAFE, Alphabet.DOTTED, Alphabet.BASE64, Alphabet.PATH


class TokenFormat(NamedTuple):
    kind: str
    prefix: str
    """An RE2 pattern without capturing groups."""
    alphabet: Alphabet
    shortest: int
    """The fewest characters after the prefix. Vendors lengthen their tokens, so there is no upper limit."""


# Where one prefix begins another, the longer comes first.
FORMATS = tuple(
    TokenFormat(*row)
    for row in (
        ("runreel-key", r"rr_[A-Za-z0-9]{8}\.", ALNUM, 32),
        ("runreel-share-key", "rrs_", ALNUM, 32),
        ("runreel-invitation", "rri_", ALNUM, 32),
        # Models and agent tools
        ("anthropic-key", "sk-ant-", URLSAFE, 20),
        ("openai-key", "sk-(?:proj|svcacct|admin|None)-", URLSAFE, 20),
        ("openrouter-key", "sk-or-v1-", ALNUM, 32),
        ("langfuse-key", "sk-lf-", URLSAFE, 32),
        # DeepSeek, Moonshot, DashScope, LiteLLM and older OpenAI keys share this prefix.
        ("api-key", "sk-", URLSAFE, 20),
        ("huggingface-token", "(?:hf|api_org)_", ALNUM, 30),
        ("groq-key", "gsk_", ALNUM, 40),
        ("xai-key", "xai-", ALNUM, 40),
        ("perplexity-key", "pplx-", ALNUM, 40),
        ("replicate-token", "r8_", ALNUM, 35),
        ("cerebras-key", "csk-", ALNUM, 40),
        ("fireworks-key", "fw_", ALNUM, 22),
        ("together-key", "tgp_v1_", URLSAFE, 40),
        ("nvidia-key", "nvapi-", URLSAFE, 40),
        ("langsmith-key", "lsv2_(?:pt|sk)_", WORD, 32),
        ("llamacloud-key", "llx-", ALNUM, 40),
        ("pinecone-key", "pcsk_", WORD, 40),
        ("jina-key", "jina_", URLSAFE, 50),
        ("tavily-key", "tvly-", URLSAFE, 30),
        ("firecrawl-key", "fc-", HEX, 32),
        ("e2b-key", "e2b_", HEX, 32),
        ("apify-token", "apify_api_", ALNUM, 30),
        ("browserbase-key", "bb_(?:live|test)_", URLSAFE, 24),
        ("wandb-key", "wandb_v1_", WORD, 40),
        # Clouds and hosting
        ("aws-key", "(?:AKIA|ASIA|ABIA|ACCA)", UPPER, 16),
        ("aws-key", "(?:ABSK|bedrock-api-key-)", BASE64, 80),
        ("google-key", "AIza", URLSAFE, 35),
        ("google-secret", "GOCSPX-", URLSAFE, 24),
        ("google-token", r"ya29\.", DOTTED, 30),
        ("google-token", "1//0", URLSAFE, 40),
        ("azure-secret", r"[A-Za-z0-9_.~]{3}[78]Q~", Alphabet.BEARER, 31),
        ("alibaba-key", "LTAI", ALNUM, 12),
        ("tencent-key", "AKID", ALNUM, 32),
        ("volcengine-key", "AKLT", ALNUM, 40),
        ("digitalocean-token", "do[opr]_v1_", HEX, 64),
        ("heroku-key", "HRKU-", URLSAFE, 36),
        ("fly-token", "(?:fm[12][ar]?|fo1)_", BASE64, 40),
        ("netlify-token", "nf[pcoub]_", ALNUM, 36),
        ("vercel-token", "vc[pikar]_", ALNUM, 24),
        ("render-key", "rnd_", ALNUM, 24),
        ("tailscale-key", "tskey-", URLSAFE, 24),
        ("pulumi-token", "pul-", HEX, 40),
        ("terraform-token", r"[A-Za-z0-9]{14}\.atlasv1\.", URLSAFE, 60),
        ("vault-token", r"hv[sbr]\.", URLSAFE, 24),
        ("doppler-token", r"dp\.(?:pt|st|ct|sa|scim|audit)\.", DOTTED, 40),
        ("onepassword-token", "ops_eyJ", BASE64, 60),
        ("age-key", "AGE-SECRET-KEY-1", UPPER, 58),
        # Data
        ("databricks-token", "dapi", HEX, 32),
        ("supabase-key", "(?:sbp|sb_secret)_", URLSAFE, 30),
        ("planetscale-token", "pscale_(?:tkn|pw|oauth)_", DOTTED, 32),
        ("neon-key", "napi_", ALNUM, 48),
        ("airtable-token", r"pat[A-Za-z0-9]{14}\.", HEX, 64),
        # Code and packages
        ("github-token", "gh[pousr]_", ALNUM, 30),
        ("github-token", "github_pat_", WORD, 40),
        ("gitlab-token", "gl(?:pat|dt|rt|ptt|cbt|oas|ft|imt|agent|soat)-", DOTTED, 20),
        ("atlassian-token", "AT[AC]TT3", BASE64, 60),
        ("bitbucket-token", "ATBB", ALNUM, 28),
        ("npm-token", "npm_", ALNUM, 36),
        ("pypi-token", "pypi-AgE", URLSAFE, 50),
        ("rubygems-key", "rubygems_", HEX, 48),
        ("nuget-key", "oy2", ALNUM, 43),
        ("docker-token", "dckr_(?:pat|oat)_", URLSAFE, 24),
        ("jfrog-token", "(?:AKCp|cmVmdGtu)", ALNUM, 56),
        ("circleci-token", "CCI(?:PAT|PRJ)_", WORD, 40),
        ("buildkite-token", "bk(?:ua|ct)_", ALNUM, 40),
        ("sonar-token", "sq[upa]_", HEX, 40),
        ("sourcegraph-token", "sgp_", WORD, 40),
        ("postman-key", "PMAK-", URLSAFE, 50),
        # Monitoring
        ("sentry-token", "sntry[su]_", BASE64, 40),
        ("grafana-token", "gl(?:sa|c)_", BASE64, 32),
        ("newrelic-key", "NR(?:AK|II|AA)-", URLSAFE, 27),
        ("dynatrace-token", r"dt0[a-z][0-9]{2}\.", DOTTED, 60),
        ("posthog-key", "phx_", ALNUM, 40),
        # Messages and work
        ("slack-token", r"(?:xoxe\.)?(?:xox[abeoprs]|xapp)-", URLSAFE, 20),
        ("slack-webhook", r"hooks\.slack\.com/(?:services|workflows|triggers)/", PATH, 40),
        ("discord-token", r"[MNO][TDjz][A-Za-z0-9]{22,24}\.[A-Za-z0-9_-]{6}\.", URLSAFE, 27),
        ("discord-webhook", r"discord(?:app)?\.com/api/webhooks/[0-9]{17,20}/", URLSAFE, 60),
        # In a stream, the bot's number may already have been taken for the start of a mobile number.
        ("telegram-token", r"(?:(?:bot)?[0-9]{8,10}|phone\]):AA", URLSAFE, 32),
        ("feishu-webhook", r"open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook/", URLSAFE, 32),
        ("twilio-key", "SK", HEX, 32),
        ("sendgrid-key", r"SG\.", DOTTED, 60),
        ("mailgun-key", "key-", HEX, 32),
        ("brevo-key", "x(?:key|smtp)sib-", URLSAFE, 64),
        ("resend-key", "re_[A-Za-z0-9]{8}_", ALNUM, 24),
        ("notion-token", "(?:ntn|secret)_", ALNUM, 43),
        ("linear-key", "lin_(?:api|oauth)_", ALNUM, 40),
        ("figma-token", "fig[dur]_", URLSAFE, 40),
        ("hubspot-token", "pat-(?:na|eu|ap)[0-9]-", URLSAFE, 36),
        ("dropbox-token", r"sl\.(?:u\.)?", URLSAFE, 100),
        ("mapbox-token", r"sk\.eyJ", DOTTED, 60),
        # Payments and shops
        ("stripe-key", "(?:[sr]k_(?:live|test)|whsec)_", ALNUM, 20),
        ("square-token", "sq0(?:atp|csp)-", URLSAFE, 22),
        ("shopify-token", "shp(?:at|ca|pa|ss)_", HEX, 32),
        ("jwt", "eyJ", DOTTED, 30),
    )
)
