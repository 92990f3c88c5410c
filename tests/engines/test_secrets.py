import pytest

from mteval.engines.secrets import REDACTED, check_variable_name, read_key, redact, redact_outputs

NAMES = (
    "OPENAI_KEY1 KEYFILE apiKey2 TOKENVALUE MYSECRETS db_password2 DEEPLKEY SALMONKEY MONKEY_API_KEY GH_PAT"
)


@pytest.mark.parametrize("name", NAMES.split())
@pytest.mark.parametrize(
    "key", ["sk-9fQ2/xLw7+Zp0aB4", "sk-secret-123456", "abcdefGHIJKLmnopqr", "s3cret-value"]
)
def test_a_variable_named_like_a_secret_is_removed_from_messages_and_translations(monkeypatch, name, key):
    monkeypatch.setenv(name, f"{key}\n")

    assert redact(f"bad {key}!") == f"bad {REDACTED}!"
    assert redact_outputs(["fine", f"It is {key}.", ""]) == ["fine", f"It is {REDACTED}.", ""]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEYBOARD", "us"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("MONKEY", "banana-bread"),
        ("TOKENIZER_NAME", "google-t5/t5-small"),
        ("OPENAI_API_KEY", "anything"),
        ("API_KEY", ""),
        ("SORT_KEY", "internationalization"),
        ("PRIMARY_KEY", "customer-name"),
        ("CACHE_KEY", "2027-01-02"),
        ("SEARCH_KEY", "Windows-11"),
        ("MAX_TOKENS", "10000000"),
        ("KEY_PHRASE", "meet me at 10 at the station"),
    ],
)
def test_ordinary_words_in_a_translation_are_left_alone(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    texts = [f"Give us {value}.", value]

    assert redact_outputs(texts) == texts


@pytest.mark.parametrize(
    ("declare", "name"), [(read_key, "FIRST_PLAIN"), (check_variable_name, "SECOND_PLAIN")]
)
def test_the_variable_in_key_env_is_a_secret_under_any_name(monkeypatch, declare, name):
    monkeypatch.setenv(name, "open-sesame")
    assert redact("open-sesame") == "open-sesame"

    declare(name)

    assert [redact("open-sesame"), *redact_outputs(["open-sesame"])] == [REDACTED] * 2


def test_a_key_that_holds_another_leaves_no_remainder(monkeypatch):
    monkeypatch.setenv("KEY1", "a1b2c3d4e5")
    monkeypatch.setenv("KEY2", "a1b2c3d4e5-f6g7h8")

    assert redact("a1b2c3d4e5-f6g7h8") == REDACTED
