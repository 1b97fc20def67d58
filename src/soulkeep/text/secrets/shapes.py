"""Credentials that their shape gives away: vendor tokens, webhooks and private keys."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from soulkeep.text.patterns import lazy
from soulkeep.text.scanning import WORTH_COMPILING, Span
from soulkeep.text.secrets.labels import CuedText
from soulkeep.text.secrets.randomness import is_mixed_case_noise, is_placeholder, looks_random

_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"
_HEX = "[0-9a-f]"
_END = "(?![A-Za-z0-9])"

# Kind, prefixes, and the body that follows. The first row that matches names the token.
_VENDORS = (
    ("Anthropic API key", "sk-ant-", _URL_SAFE + "{24,}"),
    ("OpenRouter API key", "sk-or-", _URL_SAFE + "{24,}"),
    ("OpenAI API key", "sk-proj- sk-svcacct- sk-admin-", _URL_SAFE + "{24,}"),
    ("API key", "sk-", _URL_SAFE + "{20,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM + "{30,}"),
    ("GitHub token", "github_pat_", "[A-Za-z0-9_]{40,}"),
    ("GitLab token", "glpat- glrt- gldt- glptt-", _URL_SAFE + r"{20,}(?:\.\w\w\.\w{9})?"),
    ("GitLab token", "glft- glsoat- glcbt- glimt- glagent- gloas- GR1348941", _URL_SAFE + "{20,}"),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", r"\d[A-Za-z0-9-]{20,}"),
    ("Google API key", "AIza", _URL_SAFE + "{30,}"),
    ("Google OAuth secret", "GOCSPX-", _URL_SAFE + "{24,}"),
    ("Google OAuth token", "ya29.", r"(?:\w\.)?" + _URL_SAFE + "{30,}"),
    ("Google OAuth token", "1//0", _URL_SAFE + "{38,}"),
    ("AWS access key", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}" + _END),
    ("AWS access key", "AKIA", "[A-Z2-7]{16}(?=[a-z])"),
    ("Amazon Bedrock key", "ABSK", "[A-Za-z0-9+/]{100,}+={0,2}"),
    ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", _ALNUM + "{20,}"),
    ("API key", "sk_", _ALNUM + "{32,}"),
    ("Hugging Face token", "hf_", _ALNUM + "{30,}"),
    ("npm token", "npm_", _ALNUM + "{32,}"),
    ("PyPI token", "pypi-", _URL_SAFE + "{50,}"),
    ("Notion token", "ntn_ secret_", _ALNUM + "{40,}"),
    ("Groq API key", "gsk_", _ALNUM + "{40,}"),
    ("xAI API key", "xai-", _ALNUM + "{40,}"),
    ("Tavily API key", "tvly-", _URL_SAFE + "{24,}"),
    ("Brave API key", "BSA", _URL_SAFE + "{24,32}+(?![A-Za-z0-9_+/=-])"),
    ("SendGrid API key", "SG.", _URL_SAFE + r"{16,32}+\." + _URL_SAFE + "{32,}"),
    ("Perplexity API key", "pplx-", _ALNUM + "{40,}"),
    ("Replicate token", "r8_", _ALNUM + "{34,}"),
    ("NVIDIA API key", "nvapi-", _URL_SAFE + "{40,}"),
    ("Linear API key", "lin_api_", _ALNUM + "{32,}"),
    ("Supabase key", "sbp_ sb_secret_", _URL_SAFE + "{30,}"),
    ("DigitalOcean token", "dop_v1_", _ALNUM + "{60,}"),
    ("Shopify token", "shpat_ shpss_", _ALNUM + "{32,}"),
    ("Tailscale key", "tskey-", _URL_SAFE + "{30,}"),
    ("Moltbook API key", "moltbook_sk_", _URL_SAFE + "{24,}"),
    ("age secret key", "AGE-SECRET-KEY-", "[A-Z0-9]{50,}"),
    ("Nostr secret key", "nsec1", "[a-z0-9]{58}" + _END),
    ("Square token", "sq0csp- sq0atp-", _URL_SAFE + "{22,}"),
    ("Resend API key", "re_", _ALNUM + "{8}_" + _ALNUM + "{24}" + _END),
    ("Brevo API key", "xkeysib-", _HEX + "{64}-" + _ALNUM + "{16}"),
    ("Artifactory token", "AKCp cmVmd", _ALNUM + "{59,69}+(?![A-Za-z0-9+/=])"),
    ("Docker token", "dckr_pat_ dckr_oat_", _URL_SAFE + "{24,}"),
    ("Atlassian token", "ATATT3", _URL_SAFE + "{100,}+(?:=[A-Z0-9]{8})?"),
    ("Figma token", "figd_", _URL_SAFE + "{36,}"),
    ("Cerebras API key", "csk-", _ALNUM + "{40,}"),
    ("Firecrawl API key", "fc-", _HEX + "{32}" + _END),
    ("Jina API key", "jina_", _HEX + "{32}" + _URL_SAFE + "{24,}"),
    ("Apify token", "apify_api_", _ALNUM + "{30,}"),
    ("Pinecone API key", "pcsk_", r"\w{50,}"),
    ("LangSmith API key", "lsv2_pt_ lsv2_sk_", _HEX + "{32}_" + _HEX + "{10}"),
    ("Netlify token", "nfp_", _ALNUM + "{36,}"),
    ("Databricks token", "dapi", _HEX + r"{32}(?:-\d)?" + _END),
    ("Grafana token", "glsa_", _ALNUM + "{32}_" + _HEX + "{8}"),
    ("Sentry token", "sntryu_", _HEX + "{64}"),
    ("Postman API key", "PMAK-", _HEX + "{24}-" + _HEX + "{34}"),
    ("Vault token", "hvs. hvb.", _URL_SAFE + "{24,}"),
    ("Doppler token", "dp.pt. dp.ct. dp.sa.", _ALNUM + "{40,}"),
    ("1Password token", "ops_eyJ", "[A-Za-z0-9+/_-]{200,}+={0,2}"),
    ("JSON Web Token", "eyJ", r"(?<![_-]eyJ)[\w-]{10,}+\.ey[\w-]{8,}+\.[\w-]{16,}"),
)
_PREFIXED = [
    (prefix, kind, lazy(body.encode()))
    for kind, prefixes, body in _VENDORS
    for prefix in prefixes.split()
]
_PREFIXES = tuple(prefix.encode() for prefix, _, _ in _PREFIXED)
# Most prefixes end in a mark. These are the two characters before it.
_ENDINGS = {prefix: prefix[-3:-1] for prefix, _, _ in _PREFIXED if prefix[-1] in "_-."}
_UNMARKED = [prefix for prefix, _, _ in _PREFIXED if prefix not in _ENDINGS]
_ALL_ENDINGS = frozenset(_ENDINGS.values())
_QUOTED_UUID = lazy(rb'(?s).{11}"[0-9a-f]{8}-[0-9a-f-]{27}')

_AZURE_SECRET = lazy(rb"(?:(?<![\w~.])|(?<=\\n))([\w~.-]{3}\dQ~[\w~.-]{31,34}+)(?![\w~-])")
# Kind, a literal that must be present, and a pattern whose group is the secret.
_WEBHOOKS = (
    (
        "Slack webhook",
        b"hooks.slack.com/",
        lazy(rb"hooks\.slack\.com/[a-z]++/(T[A-Z0-9]++/[A-Za-z0-9/]{24,})"),
    ),
    ("Discord webhook", b"/api/webhooks/", lazy(rb"/api/webhooks/\d{15,22}/([\w-]{40,})")),
    ("Feishu webhook", b"/bot/v2/hook/", lazy(rb"/bot/v2/hook/([0-9a-f-]{36})")),
)
_MAILCHIMP_KEY = lazy(rb"[0-9a-f]{32}-us\d\d?(?![\w-])")
_ZHIPU_KEY = lazy(rb"[0-9a-f]{32}\.(?=[a-z0-9]{0,15}+[A-Z])[A-Za-z0-9]{16}(?![\w-])")
_AIRTABLE_TOKEN = lazy(rb"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}(?![\w-])")
_TELEGRAM_TOKEN = lazy(rb"\d(?<!\d\d)\d{7,10}+:(A[\w-]{32,36}+)(?![\w-])")
_DISCORD_TOKEN = lazy(rb"[MNO][\w-]{22,27}+\.[\w-]{6}\.[\w-]{27,}")

# Room for what precedes a token's first long run, such as `ya29.` or a bot's id.
_LEAD = 12
_DOT = ord(".")
# What a token needs to count in the middle of a word.
_DISTINCT_PREFIX = 4
_DISTINCT_BODY = 20
_LONGEST_REREAD = 400
_ESCAPE_BEFORE = lazy(rb"(?:\\[nrt]|%[0-9A-F]{2}|\\u[0-9a-fA-F]{4}|\[[0-9;]{1,4}m)\Z")


def shaped_secrets(passage: CuedText, runs: list[tuple[int, int]]) -> list[Span]:
    """Find secrets by shape, in and around the text's long `runs`."""
    narrow = passage.narrow
    spans: list[Span] = []
    if "private" in passage.cues and (b"PRIVATE KEY" in narrow or b"Private-Lines:" in narrow):
        from soulkeep.text.secrets.keys import private_keys

        spans += private_keys(narrow)
    # Searching the long runs alone for each prefix is what keeps big files fast.
    pieces = {narrow[start - _LEAD if start > _LEAD else 0 : end] for start, end in runs}
    digest = b" ".join(pieces)
    if len(digest) >= WORTH_COMPILING:
        # A transcript has several UUIDs on each line.
        digest = b" ".join(filterfalse(_QUOTED_UUID.fullmatch, pieces))
    if prefixes := _prefixes_in(digest):
        for prefix, kind, body in _PREFIXED:
            if prefix in prefixes:
                spans += _prefixed_tokens(narrow, prefix.encode(), kind, body)
    for kind, literal, pattern in _WEBHOOKS if "hook" in passage.cues else ():
        if narrow.find(literal) >= 0:
            matches = pattern.finditer(narrow)
            spans += [(kind, *match.span(1)) for match in matches if _is_random(match[1])]
    if "~" in passage.lowered:
        spans += _azure_secrets(narrow)
    if digest.find(b":A") >= 0:
        spans += _telegram_tokens(narrow, runs)
    spans += _discord_tokens(narrow, runs)
    spans += _two_part_tokens(narrow, runs)
    return spans


def _prefixes_in(digest: bytes) -> set[str]:
    """The vendors' prefixes that could start a token."""
    text = digest.decode()
    # One pass spares a pass for nearly each prefix that ends in a mark.
    parts = text.replace("-", "_").replace(".", "_").split("_")
    likely = _UNMARKED
    if endings := _ALL_ENDINGS.intersection([part[-2:] for part in parts]):
        likely = likely + [prefix for prefix, ending in _ENDINGS.items() if ending in endings]
    found = filter(text.__contains__, likely)
    return {prefix for prefix in found if _may_start_token(digest, prefix.encode())}


def _may_start_token(digest: bytes, prefix: bytes) -> bool:
    at = digest.find(prefix)
    # Short prefixes end many words, such as "task-" and "feature_".
    while at >= 0 and len(prefix) < _DISTINCT_PREFIX and not _starts_word(digest, at):
        at = digest.find(prefix, at + 1)
    return at >= 0


def has_vendor_prefix(word: bytes) -> bool:
    """Whether a word starts as some vendor's tokens do."""
    return word.startswith(_PREFIXES)


def public_prefix(kind: str, value: str) -> str:
    """Return the start of a secret that only names its vendor."""
    for vendor, prefixes, _ in _VENDORS:
        if vendor == kind:
            for prefix in prefixes.split():
                if value.startswith(prefix):
                    return prefix
    return ""


def _prefixed_tokens(
    narrow: bytes, prefix: bytes, kind: str, body: re.Pattern[bytes]
) -> Iterator[Span]:
    position = 0
    while (start := narrow.find(prefix, position)) >= 0:
        position = start + len(prefix)
        if _starts_word(narrow, start):
            if match := body.match(narrow, position):
                position = match.end()
                if _is_token_body(prefix, match[0]) and not _is_inside_blob(narrow, start):
                    yield kind, start, position
        elif _may_be_glued(narrow, start, prefix) and (match := body.match(narrow, position)):
            if (prefix == b"AKIA" and _is_random(match[0])) or _is_distinct_body(match[0]):
                yield kind, start, match.end()
                position = match.end()
            elif len(match[0]) > _LONGEST_REREAD:
                position = match.end()


def _may_be_glued(narrow: bytes, start: int, prefix: bytes) -> bool:
    """Whether a prefix counts straight after a letter: not a short one, and not in base64 data."""
    if len(prefix) < _DISTINCT_PREFIX or (prefix.isupper() and narrow[start - 1 : start].isupper()):
        return False
    before = narrow[max(start - 24, 0) : start]
    return not (
        before.translate(None, b"+/_-").isalnum()
        and len(before) == 24
        and is_mixed_case_noise(before.decode())
    )


def _is_distinct_body(body: bytes) -> bool:
    return len(body) >= _DISTINCT_BODY and is_mixed_case_noise(body.decode())


def _is_token_body(prefix: bytes, body: bytes) -> bool:
    # Noise is sometimes pronounceable, so only what could be a slug or a class name is tested.
    could_be_name = not body.isalnum() or prefix == b"BSA"
    return _is_random(body) if could_be_name else not is_placeholder(body.decode())


def _starts_word(narrow: bytes, start: int) -> bool:
    if not narrow[start - 1 : start].isalnum():
        return True
    return _ESCAPE_BEFORE.search(narrow, max(start - 6, 0), start) is not None


def _is_inside_blob(narrow: bytes, start: int) -> bool:
    """True in the middle of base64 data, where any short prefix turns up by chance."""
    before = narrow[max(start - 40, 0) : start]
    return (
        len(before) == 40
        and before.translate(None, b"+/_-").isalnum()
        and before[-1:] in b"+/_-"
        and _is_random(before)
    )


def _telegram_tokens(narrow: bytes, runs: list[tuple[int, int]]) -> Iterator[Span]:
    for start, end in [run for run in runs if narrow[run[0] - 1 : run[0] + 1] == b":A"]:
        match = _TELEGRAM_TOKEN.search(narrow, max(start - _LEAD, 0), end + 1)
        if match and _is_random(match[1]):
            yield "Telegram bot token", *match.span()


def _azure_secrets(narrow: bytes) -> Iterator[Span]:
    position = 4
    while (mark := narrow.find(b"Q~", position)) >= 0:
        position = mark + 2
        if (match := _AZURE_SECRET.match(narrow, mark - 4)) and _is_random(match[1]):
            yield "Azure client secret", *match.span(1)


def _discord_tokens(narrow: bytes, runs: list[tuple[int, int]]) -> Iterator[Span]:
    for start, end in [run for run in runs if narrow[run[1] : run[1] + 8 : 7] == b".."]:
        after_escape = narrow.startswith(b"\\n", start - 1)
        match = _DISCORD_TOKEN.match(narrow, start + 1 if after_escape else start)
        if match and _is_random(narrow[end : match.end()]):
            yield "Discord bot token", *match.span()


def _two_part_tokens(narrow: bytes, runs: list[tuple[int, int]]) -> Iterator[Span]:
    """Hex digits that only the short part beside them tells from a digest."""
    # Few runs have a dot or a region beside them, and a UUID has neither.
    for start, end in [
        (start, end)
        for start, end in runs
        if end - start >= 32
        and (narrow[start - 1] == _DOT or narrow[end - 3] in b"us" or narrow[end : end + 1] == b".")
    ]:
        if (region := narrow.find(b"-us", end - 5, end)) >= 0:
            kind, pattern, at = "Mailchimp API key", _MAILCHIMP_KEY, region - 32
        elif narrow.startswith(b"pat", start - 18):
            kind, pattern, at = "Airtable token", _AIRTABLE_TOKEN, start - 18
        elif narrow.startswith(b".", end) and narrow[end + 1 : end + 17].isalnum():
            kind, pattern, at = "Zhipu API key", _ZHIPU_KEY, end - 32
        else:
            continue
        match = at >= 0 and _starts_word(narrow, at) and pattern.match(narrow, at)
        if match and _is_random(match[0]):
            yield kind, *match.span()


def _is_random(body: bytes) -> bool:
    return looks_random(body.decode())
