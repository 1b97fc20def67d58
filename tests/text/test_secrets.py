import base64
import json
import random
import string
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from soulkeep.text.lang import words
from soulkeep.text.scanning import Words
from soulkeep.text.secrets import find_secrets, fingerprint, mask, masked_lines, may_add_secret
from soulkeep.text.secrets.labels import CuedText

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
WORDS = "heron maple orbit canal tulip ember walnut ridge copper lunar fossil meadow".split()


def noise(length: int, alphabet: str = ALNUM, seed: int = 1) -> str:
    return "".join(random.Random(f"{seed}:{length}").choices(alphabet, k=length))


def pem(separator: str) -> str:
    label = "RSA PRIVATE KEY"
    body = [noise(64), noise(64, seed=2), noise(10) + "=="]
    return separator.join([f"-----BEGIN {label}-----", *body, f"-----END {label}-----"])


TOKENS = [
    ("API key", "sk-" + noise(48)),
    ("API key", "sk-" + noise(32, HEX)),
    ("OpenAI API key", "sk-proj-" + noise(120, ALNUM + "_-")),
    ("Anthropic API key", "sk-ant-api03-" + noise(95, ALNUM + "_-")),
    ("OpenRouter API key", "sk-or-v1-" + noise(64, HEX)),
    ("GitHub token", "ghp_" + noise(36)),
    ("GitHub token", f"github_pat_{noise(22)}_{noise(59)}"),
    ("GitLab token", "glpat-" + noise(20)),
    ("Slack token", f"xoxb-{string.digits}-{noise(13, string.digits)}-{noise(24)}"),
    ("Discord bot token", f"M{noise(25)}.{noise(6)}.{noise(38)}"),
    ("Telegram bot token", f"{noise(10, string.digits)}:AA{noise(33)}"),
    ("Google API key", "AIza" + noise(35)),
    ("Google OAuth secret", "GOCSPX-" + noise(28)),
    ("Google OAuth token", "ya29." + noise(90)),
    ("Google OAuth token", "1//0" + noise(90)),
    ("AWS access key", "AKIA" + noise(16, string.ascii_uppercase + "234567")),
    ("Stripe key", "sk_live_" + noise(24)),
    ("Hugging Face token", "hf_" + noise(34, string.ascii_letters)),
    ("npm token", "npm_" + noise(36)),
    ("PyPI token", "pypi-" + noise(150)),
    ("Notion token", "ntn_" + noise(46)),
    ("Groq API key", "gsk_" + noise(52)),
    ("xAI API key", "xai-" + noise(80)),
    ("Tavily API key", "tvly-dev-" + noise(32)),
    ("Brave API key", "BSA" + noise(28)),
    ("SendGrid API key", f"SG.{noise(22)}.{noise(43)}"),
    ("JSON Web Token", f"eyJ{noise(33)}.eyJ{noise(60)}.{noise(43)}"),
    ("GitLab token", "gloas-" + noise(64, HEX)),
    ("AWS access key", "ABIA" + noise(16, string.ascii_uppercase + "234567")),
    ("Amazon Bedrock key", f"ABSK{noise(60)}+{noise(66)}="),
    ("Nostr secret key", "nsec1" + noise(58).lower()),
    ("Square token", "sq0csp-" + noise(43)),
    ("Resend API key", f"re_{noise(8)}_{noise(24)}"),
    ("Brevo API key", f"xkeysib-{noise(64, HEX)}-{noise(16)}"),
    ("Artifactory token", "AKCp" + noise(69)),
    ("Docker token", "dckr_pat_" + noise(27)),
    ("Atlassian token", f"ATATT3{noise(177)}={noise(8, HEX).upper()}"),
    ("Figma token", "figd_" + noise(40)),
    ("Cerebras API key", "csk-" + noise(48).lower()),
    ("Firecrawl API key", "fc-" + noise(32, HEX)),
    ("Jina API key", f"jina_{noise(32, HEX)}{noise(28)}"),
    ("Apify token", "apify_api_" + noise(36)),
    ("Pinecone API key", f"pcsk_{noise(6)}_{noise(63)}"),
    ("LangSmith API key", f"lsv2_pt_{noise(32, HEX)}_{noise(10, HEX)}"),
    ("Netlify token", "nfp_" + noise(36)),
    ("Databricks token", "dapi" + noise(32, HEX)),
    ("Grafana token", f"glsa_{noise(32)}_{noise(8, HEX)}"),
    ("Sentry token", "sntryu_" + noise(64, HEX)),
    ("Postman API key", f"PMAK-{noise(24, HEX)}-{noise(34, HEX)}"),
    ("Vault token", "hvs." + noise(95)),
    ("Doppler token", "dp.pt." + noise(43)),
    ("1Password token", "ops_eyJ" + noise(300)),
    ("Mailchimp API key", noise(32, HEX) + "-us14"),
    ("Zhipu API key", f"{noise(32, HEX)}.{noise(16)}"),
    ("Airtable token", f"pat{noise(14)}.{noise(64, HEX)}"),
    ("Azure client secret", f"{noise(3)}8Q~{noise(34)}"),
]
IN_CONTEXT = [
    ('[{{"name": "user_session",\n "value": "{}",\n "httpOnly": true}}]', noise(48)),
    ("- Mistral key: {}", noise(32)),
    ("Rotated the relay token to `{}` today", noise(32)),
    ("I set RELAY_API_KEY to {}.", noise(32, HEX)),
    ("Changed the router password to {}.", noise(12)),
    ("curl -s -u 'sam:{}' https://nas.internal", noise(12)),
    ("curl --user sam:{} https://nas.internal", noise(12)),
    ("mysqldump -u app -p{} main", noise(12)),
    ("backup --password {} --all", noise(12)),
    ("machine nas\n  login sam\n  password {}", noise(12)),
    ("Cookie: theme=dark; sessionid={}; lang=en", noise(32)),
    ("- Gmail app password: {}", " ".join(noise(4, "bcdfghjklmnp", seed) for seed in range(4))),
    ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", noise(36, HEX)),
    ("Private-Lines: 2\n{}\nPrivate-MAC: 0", noise(64)),
    ('---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nComment: "nas"\n{}\n---- END', noise(70)),
    ("sshpass -p {} ssh nas", noise(12)),
    ("sshpass -p'{}' ssh nas", noise(12)),
    ("| Host | Password |\n|---|---|\n| nas | {} |\n| pi | see vault |", noise(12)),
    ("| API key | Service |\n| :-- | :-- |\n| `{}` | relay |", noise(32)),
    ("- NAS password:\n  {}\n- next", noise(12)),
    ("- **Relay token:**\r\n  - `{}`", noise(30)),
    ("api_key = '{}'", noise(32, HEX)),
    ('{{"accessToken": "{}"}}', noise(40)),
    ('{{\\"client_secret\\": \\"{}\\"}}', noise(24)),
    ("- **API key:** `{}`", "-".join(noise(n, HEX, n) for n in (8, 4, 4, 4, 12))),
    ("| Token | {} |", noise(30)),
    ("export RELAY_KEY={}", noise(30)),
    ("AWS_SECRET_ACCESS_KEY={}", noise(20) + "/" + noise(19)),
    ("the token is {}.", noise(30)),
    ("https://maps.example/?key={}&q=1", noise(32, HEX)),
    ("run --token {} now", noise(30)),
    ("Wallet private key: {}", "0x" + noise(64, HEX)),
    ("password: {}", noise(11) + "!"),
    ("DB_PASS={}", noise(16)),
    ("密码：{}，别外传", noise(12)),
    ("密钥是{}", noise(32)),
    ("Токен: {}", noise(32)),
    ("postgres://app:{}@db.internal/main", noise(12)),
    ("Authorization: Bearer {}", noise(40)),
    ("https://hooks.slack.com/services/{}", f"T{noise(8, HEX).upper()}/B{noise(9)}/{noise(24)}"),
    (f"https://discord.com/api/webhooks/{noise(18, string.digits)}/{{}}", noise(68)),
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("frame", ["{}", "新的是{}请保存", "token={}", '"line\\n{}"', "see {}."])
def test_vendor_tokens_are_found(kind: str, token: str, frame: str) -> None:
    text = frame.format(token)
    start = text.index(token)
    assert find_secrets(text) == [(kind, start, start + len(token), token)]


@pytest.mark.parametrize(("frame", "value"), IN_CONTEXT, ids=[frame for frame, _ in IN_CONTEXT])
def test_context_gives_a_secret_away(frame: str, value: str) -> None:
    assert [secret.value for secret in find_secrets(frame.format(value))] == [value]
    assert mask(frame.format(value)) == frame.format("[masked]")


def test_random_bodies_are_not_mistaken_for_words() -> None:
    assert all(find_secrets("ghp_" + noise(36, seed=seed)) for seed in range(2000))


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\\n", "\n    ", "\n+", "\n-", "\n> "])
def test_private_keys_are_masked_whole(separator: str) -> None:
    text = pem(separator)
    assert [secret.kind for secret in find_secrets(text)] == ["private key"]
    assert noise(10) not in mask(text)
    assert mask(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "sk-" + "x" * 40,
        "Sent the token to " + noise(44),
        "Set the cache key to " + noise(32, HEX),
        "Changed the password to something longer",
        "The app password: kept safe with care",
        'curl -u "sam:$NAS_PASSWORD" https://nas.internal',
        "docker run -u 1000:1000 -p8080:8080 curl mysql -p3306:3306",
        "mysql -u app -p inventory2026",
        "backup --password ${NAS_PASSWORD}",
        f"Cookie: _ga={noise(24)}\nsession_id={noise(32, HEX)}",
        f'{{"name": "_uetsid", "value": "{noise(32, HEX)}", "httpOnly": false}}',
        f'{{"name": "region", "value": "{noise(32, HEX)}", "httpOnly": true}}',
        "refund re_" + noise(24),
        f"{noise(32, HEX)}.sourcemapversion",
        f"{noise(32, HEX)}-us-east-1",
        "primer ACCA" + noise(16, "ACGT"),
        "ghp_" + (string.ascii_lowercase + string.digits),
        "AKIA" + noise(9, string.ascii_uppercase) + "EXAMPLE",
        "api_key: YOUR_API_KEY_GOES_HERE",
        "token: ${RELAY_TOKEN_FOR_PRODUCTION}",
        "password: <password>",
        'sshpass -p "$NAS_PASSWORD" ssh nas',
        "password:\n  vault2Ref9x!:\n    name: nas",
        f"| Commit | Public key |\n|---|---|\n| {noise(40, HEX)} | {noise(32)} |",
        "| Key | Value |\n|---|---|\n| max_concurrent_sessions | 4 |",
        f"| Token |\n|---|\n\n| {noise(32)} |",
        "password = request.form.password",
        "password: required",
        "token = getAccessTokenFromEnvironment()",
        "secret: process.env.OAUTH2_CLIENT_SECRET",
        "api_key: ~/.config/relay/key-2026.json",
        "task-" + noise(32, HEX),
        "risk-assessment-for-the-second-quarter",
        "sk-learn-pipeline-for-classification-2026",
        "commit " + noise(40, HEX),
        "cache key: " + noise(32, HEX),
        "public key: " + noise(44),
        "token: 0x" + noise(40, HEX),
        "nextPageToken: " + noise(40),
        f"token: {noise(20)}...",
        f"| lint | PASS | {noise(8, HEX)} |",
        f'"integrity": "sha512-{noise(86)}=="',
        f"data:image/png;base64,{noise(60)}/AIza{noise(35)}+{noise(60)}",
        "postgres://user:password@localhost/db",
        "https://host.example:8080/a@b",
        pem("\n").split("\n")[0] + "\n...\n",
    ],
    ids=lambda text: text[:12],
)
def test_look_alikes_pass(text: str) -> None:
    assert find_secrets(text) == []


def test_mask_keeps_only_the_vendor_prefix() -> None:
    assert mask(f"use ghp_{noise(36)} today") == "use ghp_[masked] today"


def test_masked_text_is_clean_and_stable() -> None:
    lines = [token for _, token in TOKENS] + [frame.format(value) for frame, value in IN_CONTEXT]
    text = "\n".join(lines)
    assert len(find_secrets(text)) == len(lines)
    masked = mask(text)
    assert find_secrets(masked) == []
    assert mask(masked) == masked
    assert masked.count("\n") == text.count("\n")


def test_a_row_of_tokens_is_masked_in_a_few_rounds(monkeypatch) -> None:
    bodies = [noise(64, HEX, seed) for seed in range(50)]
    rounds = []
    monkeypatch.setattr(
        "soulkeep.text.secrets.find_secrets", lambda text: rounds.append(1) or find_secrets(text)
    )
    masked = mask("".join("sntryu_" + body for body in bodies) + " stays")
    assert masked == "sntryu_[masked]sntryu_[masked] stays"
    assert len(rounds) == 3


def test_a_line_far_down_a_long_text_is_masked_by_its_table_heading() -> None:
    filler = "A paragraph of notes.\n\n" * 1000
    table = "| Host | Password |\n|---|---|\n" + "| old | none |\n" * 500
    row = f"| shop | {noise(14)}7! |"
    text = f"{filler}{table}{row}\n\n{filler}"
    assert masked_lines(text, [text.index(row) + 2]) == ["| shop | [masked] |"]


def test_lines_far_apart_are_each_masked_with_what_is_near_them() -> None:
    filler = '"note": "nothing to see",\n' * 1000
    text = f"Password:\n  {noise(14)}7!\n{filler}plain\n{filler}token: {noise(32)}\n{filler}"
    offsets = [text.index("token"), len("Password:\n "), text.index("plain")]
    assert masked_lines(text, offsets) == ["token: [masked]", "  [masked]", "plain"]


@pytest.mark.parametrize(
    ("before", "added", "after"),
    [
        ('{"name": "sid", "httpOnly": true,', f'    "value": "{noise(32)}",', "}"),
        ("machine example.org\nlogin sam", "password " + noise(12), ""),
        ("Seed phrase:", "\n".join(f"{n}. {word}" for n, word in enumerate(WORDS, 1)), ""),
        ("| Host | Password |\n|---|---|\n| old | none |", f"| shop | {noise(14)}7! |", ""),
        ("Host | Password\n---|---", f"shop | {noise(14)}7!", ""),
        ("| Host | Token |\n|---|---|", f"| shop | {noise(12)}\\_{noise(12, seed=1)} |", ""),
        ('{"api_key":', f'    "{noise(32)}",', "}"),
        ("Password:", f"  - {noise(14)}7! ", ""),
        ("Router login:", "  - sam / Tq7x" + "9Lm2!", ""),
        ("Password:", f"\u00a0 {noise(14)}7!", ""),
        ("Password:", f"  {noise(14)}7!\u00a0", ""),
        ("Router: admin /", "Tq7x" + "9Lm2! since May", ""),
        ("- Login: sam", "  / Tq7x" + "9Lm2!", ""),
        ("Shop (sam@example.org", "/ Tq7x" + "9Lm2!)", ""),
        ("# Notes", "- Login: sam /", "  Tq7x" + "9Lm2!"),
    ],
    ids=range(15),
)
def test_a_line_whose_label_is_on_another_gets_a_full_look(before, added, after) -> None:
    text = f"{before}\n{added}\n{after}\nMore,\n"
    assert find_secrets(text) and may_add_secret(f"More,\n{added}", text)


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("# Log", "Sam forgot the password again"),
        ("Tea / coffee is in /srv/", "/srv/menu has more"),
        ("| Day | Weather |\n|---|---|", "| Monday | rain |"),
        ('{"seen": [', '  "a-long-name",'),
    ],
)
def test_other_lines_get_no_full_look(before, added) -> None:
    assert not may_add_secret(added, f"{before}\n{added}\n")


CUES = ["key", "token", "kennwort", "pw", "pwd", "pass", "mdp", "mnemoni", "moniker", "auth"]


@given(st.lists(st.sampled_from([*CUES, "to", "nwort", "mne", "p", "d", "k", " "])).map("".join))
@example("tokennwort mnemoniker")
def test_cues_are_the_same_once_their_patterns_are_compiled(text) -> None:
    cues = Words(CUES, anchors="mpk")
    cues.found_in(" " * 300_000)
    assert cues.found_in(text) == {cue for cue in CUES if cue in text}


@pytest.mark.parametrize("heading", words("password_columns") + words("token_labels"))
def test_each_heading_of_a_secret_column_holds_a_cue(heading) -> None:
    assert CuedText(heading).cues


@given(
    st.sampled_from(["login: sam", "admin", "a@b.org", "sam", "账号：sam", "User of it:\n sam."]),
    st.sampled_from(["/", " / ", ":", ":`", ' / "', "/**"]),
    st.text("aZ7!éЖ.", max_size=3).map(lambda part: f"Tq{part}x9Lm2!"),
    st.sampled_from(["", ".", "`/x", "，网址:a", "'s:", "/x", "=", "\\n", "?a=b"]),
)
def test_a_login_is_the_same_in_a_long_text(name, mark, password, after) -> None:
    line = f"\n{name}{mark}{password}{after}\n"
    for padding in ("Notes. " * 100, "Notes. " * 3000):
        assert mask(padding + line) == padding + mask(line)


@pytest.mark.parametrize("case", [str.lower, str.title, str.upper])
def test_a_column_is_secret_in_any_case_of_its_heading(case) -> None:
    value = noise(32)
    for heading in (*words("password_columns"), *words("token_labels")):
        table = f"| Host | {case(heading)} |\n|---|---|\n| nas | {value} |\n"
        assert [secret.value for secret in find_secrets(table)] == [value], heading


def test_plain_notes_load_neither_shapes_nor_phrases() -> None:
    script = (
        "import sys; from soulkeep.text.secrets import find_secrets\n"
        "for text in sys.argv[1:]:\n"
        "    find_secrets(text)\n"
        "    print(*(f'soulkeep.text.secrets.{n}' in sys.modules for n in ('shapes', 'phrases')))"
    )
    notes = ["The key to it: tests pass.", "commit " + noise(40, HEX), "ran sshpass"]
    printed = subprocess.check_output([sys.executable, "-c", script, *notes], text=True)
    assert printed.splitlines() == ["False False", "True False", "True True"]


def test_fingerprint_format_is_pinned() -> None:
    assert fingerprint("abc") == "ba7816bf8f01cfea"


def test_a_sentence_that_names_a_credential_and_then_quotes_it() -> None:
    old, new = noise(22), noise(22, seed=2)
    line = f"- The developer token that Sam sent (`{old}`) had expired — the good one is `{new}`."
    assert [secret.value for secret in find_secrets(line)] == [old, new]


@pytest.mark.parametrize(
    "frame",
    [
        "The API key works for the sheet (`{}`).",
        "The access token expired. The request was `{}`.",
        "The token budget for that run is `{}`.",
        "The API key is in .env, and the project id is `{}`.",
    ],
)
def test_an_id_in_a_sentence_about_a_credential_passes(frame: str) -> None:
    assert find_secrets(frame.format(noise(28))) == []
    assert find_secrets(f"The API key was rotated (`{noise(40, HEX)}`).") == []


def key_lines(label: str, *body: str) -> list[str]:
    return [f"-----BEGIN {label}-----", *body, f"-----END {label}-----"]


KEYS = {
    "rsa": key_lines("RSA PRIVATE KEY", "MII" + noise(61), noise(64), noise(6) + "=="),
    "one line": key_lines("PRIVATE KEY", "MC4" + noise(61)),
    "openssh": key_lines("OPENSSH PRIVATE KEY", "b3Bl" + "A" * 20 + noise(46), noise(70), noise(4)),
}
FRAMES = [
    *("{n:6}\t{}", "{n:6}→{}", "{n}|{}", "{n}: {}", "{n}:{}", "{n}-{}", "L{n}: {}", "| {n} | {} |"),
    *("> {}", "> > {n}. {}", "# {}", "// {}", "; {}", "+{}", "+ {n}\t{}", "│ {n} │ {}", "`{}`"),
    *('"{}\\n" +', "b'{}\\n'", "{}<br>", "deploy/id_backup:{n}:{}", "12:00:{n} INFO {}"),
]


@pytest.mark.parametrize("name", KEYS)
@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("saved", [str, json.dumps, lambda text: text.replace("\n", "\r\n")])
def test_a_key_is_found_whatever_frames_its_lines(name, frame, saved) -> None:
    lines = KEYS[name]
    text = saved("\n".join(frame.format(line, n=n) for n, line in enumerate(lines, 8)))
    assert {secret.kind for secret in find_secrets(text)} == {"private key"}
    masked = mask(text)
    assert not [line for line in lines[1:-1] if line[-8:] in masked]
    assert lines[0] in masked and lines[-1] in masked
    assert masked.count("\n") == text.count("\n")


def test_a_numbered_key_with_encryption_headers_and_no_end() -> None:
    headers = ["Proc-Type: 4,ENCRYPTED", f"DEK-Info: AES-128-CBC,{noise(32, HEX).upper()}", ""]
    lines = key_lines("RSA PRIVATE KEY", *headers, noise(64), noise(64, seed=2))[:-1]
    text = "".join(f"{n}\t{line}\n" for n, line in enumerate(lines, 1))
    assert [secret.value for secret in find_secrets(text)] == [f"{lines[-2]}\n6\t{lines[-1]}"]


GITHUB = noise(36)
CUT_TOKENS = [
    *(f"ghp{seam}{GITHUB}" for seam in ("\\_", "\\\\_", "_**", "_`", "**\\_", "&#95;", "%5F")),
    *(
        f"ghp_{GITHUB[:cut]}{seam}{GITHUB[cut:]}"
        for seam in ("**", "*", "``", "~~", "</b>", "<wbr>", "\u200b", "\u00ad", '" + "', "\n  ")
        for cut in (12, 18)
    ),
    *(
        f"ghp_{GITHUB[:cut]}{seam}{GITHUB[cut:]}"
        for seam in ("  \n", "\\\n", "\\n", "<br>", "<!-- -->", "` `", "`\n`")
        for cut in (12, 18)
    ),
]


@pytest.mark.parametrize("written", CUT_TOKENS, ids=range(len(CUT_TOKENS)))
def test_a_token_in_pieces_is_the_plain_token(written: str) -> None:
    text = f"{'Some notes. ' * 50}\n- Deploy: {written} (new)\n"
    start = text.index(written)
    assert find_secrets(text) == [("GitHub token", start, start + len(written), "ghp_" + GITHUB)]
    assert mask(text).endswith("ghp_[masked]" + "\n" * written.count("\n") + " (new)\n")


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("marks", ["_", "_.+=-"])
def test_every_vendor_token_is_found_when_escaped(kind: str, token: str, marks: str) -> None:
    written = "".join("\\" + char if char in marks else char for char in token)
    assert find_secrets(f"see {written} now") == [(kind, 4, 4 + len(written), token)]


@pytest.mark.parametrize("frame", ["**{}**and more", "`{}`s", "{}\nnext line", "\\_{}\\_", "the{}"])
def test_what_touches_a_token_is_no_part_of_it(frame: str) -> None:
    for token in ("ghp_" + GITHUB, "sk-ant-api03-" + noise(95)):
        assert [secret.value for secret in find_secrets(frame.format(token))] == [token]


def test_an_escaped_label_counts() -> None:
    value = f"{noise(12)}_{noise(14)}"
    text = f"api_key: {value}".replace("_", "\\_")
    assert [secret.value for secret in find_secrets(text)] == [value]


LOGINS = [
    *("Proxy basic auth configured: `sam:{}`", "Basic auth is sam:{}", "Login created: sam / {}"),
    *("- NAS login: admin / {}", "login: sam:{}", "Credentials: `sam` / `{}`", "creds sam/{}"),
    *("Log in with sam / {}.", "**Login for the NAS:** sam / {}", "login/pw: sam / {}"),
    *("Router: admin / {}", "ssh as root:{}", "Shop (sam@example.org / {})", "账号：sam / {}"),
    *("login admin, password {}", "user sam pass {}", "The password for the NAS is {}.", "pw: {}"),
    *("Contraseña: {}", "la contraseña del wifi es {}", "Clave: {}", "Senha: {}", "a senha é {}"),
    *("Palavra-passe: {}", "WLAN-Passwort: {}", "Das Kennwort für den Router lautet {}"),
    *("Mot de passe\u00a0: {}", "le mot de passe est « {} »", "la password è {}", "MDP : {}"),
    *("Parola d'ordine: {}", "비밀번호: {}", "비밀번호는 {}입니다", "パスワードは「{}」です"),
    *("密码{}", "Пароль от роутера — {}", "ПАРОЛЬ: {}", "Логин: sam / {}", "- NAS password - {}"),
    *("| Dienst | Passwort |\n|---|---|\n| NAS | {} |", "| Mot de passe |\n|---|\n| {} |"),
    *("Senha wifi: {}", "Mot de passe wifi : {}", "Пароль администратора: {}", "с паролем {}"),
    *("mot_de_passe: {}", "senha = {}", "Passwort:\n  {}", "密码改成了 {}", "パスワードを{}に変更"),
    *("Benutzer: sam / {}", "Utilisateur : sam / {}", "Acceso: sam / {}", "Conta: sam / {}"),
    *("Логин/пароль: sam / {}", "ID/PW: sam / {}", "Sign in with sam / {}", "Login:\n  sam / {}"),
    *("- Login: sam /\n  {}", "- Login: sam\n  / {}", "Router: admin /\r\n{}", "root\n/ {}"),
    *("Shop (sam@example.org /\n{})", "Shop (sam@example.org\n/ {})"),
    *("Login: sam / \n{}", "Login: sam \n/ {}", "> Login: sam /\n> {}", "> Login: sam\n> / {}"),
    *("Login:\n  sam\n  / {}", "Login:\r\n  sam / {}", "Login:\r\n  sam /\r\n  {}"),
]
PADDINGS = ["", "Some notes.\n" * 2000]


@pytest.mark.parametrize("frame", LOGINS)
@pytest.mark.parametrize("padding", PADDINGS, ids=["short", "long"])
def test_a_password_in_prose(frame: str, padding: str) -> None:
    for value in ("q7" + noise(10), "Heron" + "2031!"):
        assert mask(padding + frame.format(value)) == padding + frame.format("[masked]")


@pytest.mark.parametrize(
    "frame",
    [
        *("login: sam / {}", "root:{}", "senha: {}", "a senha é {}", "Contraseña: {}", "密码：{}"),
        *("Пароль: {}", "Mot de passe\u00a0: {}", "账号：sam / {}", "令牌：{}"),
    ],
)
@pytest.mark.parametrize("padding", PADDINGS, ids=["short", "long"])
def test_a_password_in_a_json_string(frame: str, padding: str) -> None:
    value = "q7" + noise(16)
    text = padding + json.dumps({"text": f"Done\n{frame.format(value)}\nnext: see/there"})
    assert mask(text) == text.replace(value, "[masked]")


BASIC = base64.b64encode(f"sam:{noise(7)}".encode()).decode()


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("- Wifi password: {}", " ".join(WORDS[:4])),
        ("Passwort: {}, seit Mai", "-".join(WORDS[:3])),
        ("- Wifi password: {}\n- Next", "sun" + "flower"),
        ("The password is `{}` for guests", "sun" + "flower"),
        ("password: {}", "bluewhale" + "42"),
        ("| NAS | sam / {} |", "Heron" + "2031!"),
        ("The NAS takes sam /\n{} now", "Heron" + "2031!"),
        ("Kennwort: {}", "Größe" + "2031!"),
        ("Seed phrase: {}\nthen more", " ".join(WORDS)),
        (
            "**Recovery phrase**\n\n1. {}\n",
            "".join(f"{w}\n{n}. " for n, w in enumerate(WORDS, 2))[:-5],
        ),
        ('{{"mnemonic": "{}"}}', " ".join(WORDS + WORDS[::-1])),
        ("助记词：{}", " ".join(WORDS)),
        ('{{"Authorization": "Basic {}"}}', BASIC),
        ('{{"auths": {{"registry": {{"auth": "{}"}}}}}}', BASIC),
    ],
    ids=lambda text: text[:12],
)
def test_words_and_encoded_logins_after_their_label(frame: str, value: str) -> None:
    assert [secret.value for secret in find_secrets(frame.format(value))] == [value]
    assert may_add_secret(frame.format(value), "# Notes\n" + frame.format(value))


@pytest.mark.parametrize(
    "text",
    [
        "OID_KEY_USAGE = ExtensionOID.KEY_USAGE",
        "SIGNING_KEY = x509.OID_X509V3_KEY_ID",
        "api_key = settings.S3_B2B_API_KEY_V2",
        "token = cfg.oauth2.v1beta1.idToken",
        "private_key = kSecAttrKeyTypeECSECPrimeRandom",
        "secret: TLS13_AES256GCM_SHA384_SECRET",
        "password = DB2_PASSWORD_V2",
        "password = Config::DB2_PASS_V2;",
        "password = hunter2value",
        'password = os.environ["NAS_PASSWORD_2"]',
        "password: SecretStr",
        "Server01$ cd /\nServer01$ ls",
        "cd /\nSetup20&&echo done",
        '"password": "Contraseña"',
        "Password: unchanged",
        "Password: stored in 1Password",
        "Password: ask the front desk",
        "The password is incorrect",
        "password hashing: argon2id",
        "Password: Bitwarden",
        "Passwort: unbekannt",
        "password: separate",
        "Password: AES256-GCM",
        "Passwort: 2FA-Code",
        "senha = novaSenha2",
        "| Palabra clave |\n|---|\n| Marketing2026 |",
        "Contraseña: pendiente",
        "Пароль: неизвестен",
        "Palabra clave: Marketing2026",
        "Login: Google / GitHub",
        "ratio = (distance / seconds^2) * 0.5",
        "Reports: sales / Q3Summary2026",
        "login: sam / see-the-vault",
        "account: openai / gpt-4o-mini",
        f"login fix: main / {noise(10, HEX)}",
        "user: sam / 2026-03-02T10:00",
        "chown root:www-data2 /srv",
        "root:x:0:0:root:/root:/bin/bash",
        "git@example.org:sam/Notes2026.git",
        "Tests pass Python3.11 and later",
        "Seed phrase: never write the words down here because anyone who reads them can take funds",
        "mnemonic: " + "test " * 11 + "junk",
        "Basic " + base64.b64encode(b"user:password").decode(),
        "basic configuration",
        f"task-proj-{noise(32, HEX)}",
        f"{noise(60)}AIza{noise(35)}{noise(60, seed=2)}",
        f"Keys open with -----BEGIN PRIVATE KEY-----, digest {noise(88)}",
        "ghp\\_" + "x" * 36,
    ],
    ids=lambda text: text[:24],
)
@pytest.mark.parametrize("padding", PADDINGS, ids=["short", "long"])
def test_code_and_talk_about_passwords_pass(text: str, padding: str) -> None:
    assert find_secrets(padding + text) == []


def test_a_long_transcript_gives_what_its_lines_give() -> None:
    lines = [token for _, token in TOKENS] + [frame.format(value) for frame, value in IN_CONTEXT]
    ids = "".join(f'{{"id": "msg_{noise(24, seed=n)}", "input_tokens": 9}}\n' for n in range(900))
    expected = [secret.value for line in lines for secret in find_secrets(line)]
    assert [secret.value for secret in find_secrets(ids + "\n".join(lines))] == expected
