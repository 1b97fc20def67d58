import json

from repos import fake_token
from soulkeep.text.secrets import find_secrets, fingerprint
from soulkeep.text.secrets.redaction import pointer, redact

VALUE = fake_token(1).removeprefix("ghp_")


def test_a_value_goes_with_or_without_its_label_but_not_from_inside_another_secret():
    other = "ghp_" + VALUE
    text = f"api_key: {VALUE}\r\nAs before, {VALUE}.\r\nGitHub: {other}\r\n{VALUE}"
    stand_in = pointer(fingerprint(VALUE))
    assert redact(text.encode(), [VALUE]).decode() == (
        f"api_key: {stand_in}\r\nAs before, {stand_in}.\r\nGitHub: {other}\r\n{stand_in}"
    )


def test_of_two_values_that_start_alike_the_longer_goes_whole():
    short = VALUE[:20]
    redacted = redact(f"{VALUE} and {short}".encode(), [short, VALUE]).decode()
    assert redacted == f"{pointer(fingerprint(VALUE))} and {pointer(fingerprint(short))}"


def test_a_token_in_pieces_is_replaced_whole():
    token = fake_token()
    text = f"- {token[:3]}\\{token[3:20]}**{token[20:]} works\r\n"
    expected = f"- {pointer(fingerprint(token))} works\r\n"
    assert redact(text.encode(), [token]) == expected.encode()


def test_a_numbered_key_in_a_transcript_is_replaced_whole():
    body = [fake_token()[4:] * 2, fake_token()[:3:-1] * 2, "Zw=="]
    lines = ["-----BEGIN " + "PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"]
    text = json.dumps({"text": "\n".join(f"{n}→{line}" for n, line in enumerate(lines, 1))})
    (key,) = find_secrets(text)
    result = json.loads(redact(text.encode(), [key.value]))
    assert result["text"] == f"1→{lines[0]}\n2→{pointer(fingerprint(key.value))}\n5→{lines[-1]}"
