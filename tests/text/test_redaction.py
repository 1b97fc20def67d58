from harness import fake_token
from soulkeep.text.redaction import pointer, redact
from soulkeep.text.secrets import fingerprint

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
