"""Neighbours and glossary terms: what is sent, and what is sent again."""

import pytest

import mteval
from tests.adapters.servers import SERVICES, Response, deepl, settings_for
from tests.files import toml, write

SOURCES = ["東京都に住む。", "京都で規約を読む。", "それは長い。", "もう寝る。", "駅です。", "近いです。"]
PROMPT = "Before:\n{before}\n\nAfter:\n{after}\n\nTerms:\n{terms}\n\n{source}"


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpora/sample"
    write(tmp_path / "mteval.toml", "")
    files = {"source": "ja.txt", "references": ["en.txt"], "documents": "documents.txt", "glossary": "g.csv"}
    write(folder / "corpus.toml", toml(pair="ja-en", **files))
    write(folder / "ja.txt", SOURCES)
    write(folder / "en.txt", ["A reference."] * 6)
    write(folder / "documents.txt", [*"aaaabb"])
    write(folder / "g.csv", ["source,target", "規約,terms", "規約,policy", "京都,Kyoto", "空港,airport"])
    return folder


@pytest.fixture
def run(corpus, serve, tmp_path):
    """Runs a system, and returns the requests that its stand-in got."""
    server = serve(lambda request: once.respond(request))

    def once(service, respond=None, resume=False, **settings):
        once.respond = respond or SERVICES[service]
        server.requests.clear()
        keys = {"adapter": service, "pair": "ja-en", "concurrency": 1} | settings_for(service, server)
        write(tmp_path / "systems/mine.toml", toml(**keys | settings))
        mteval.run(tmp_path, resume=resume)
        return list(server.requests)

    return once


def prompts(requests):
    return [request.json["messages"][0]["content"] for request in requests]


def asked(requests):
    return [prompt.rsplit("\n", 1)[-1] for prompt in prompts(requests)]


def test_a_prompt_gets_its_documents_neighbours_and_the_terms_that_occur(run):
    first, second, _, _, fifth, _ = prompts(run("openai", prompt=PROMPT))

    assert first == "After:\n京都で規約を読む。\nそれは長い。\n\n東京都に住む。"
    assert second == (
        "Before:\n東京都に住む。\n\nAfter:\nそれは長い。\nもう寝る。\n\n"
        "Terms:\n京都 → Kyoto\n規約 → terms | policy\n\n京都で規約を読む。"
    )
    assert fifth == "After:\n近いです。\n\n駅です。"


@pytest.mark.parametrize(
    ("start", "sent"),
    [
        (
            "Translate into {target_language} with these terms: {terms}",
            "Translate into English with these terms: ",
        ),
        ("Translate into English. Terms: {terms}", "Translate into English. Terms: "),
        ("Translate into English\nTerms:\n{terms}", "Translate into English\nTerms:\n"),
    ],
)
def test_an_instruction_is_sent_even_if_the_context_in_its_paragraph_is_empty(run, start, sent):
    assert prompts(run("openai", prompt=start + "\n\n{source}"))[0] == f"{sent}\n\n{SOURCES[0]}"


def test_deepl_gets_each_segments_neighbours_after_the_users_own_context(run):
    sent = [request.json for request in run("deepl", neighbours=1, **{"extra.context": "A diary."})]

    assert [each["text"] for each in sent] == [[source] for source in SOURCES]
    assert sent[2]["context"] == "A diary.\n京都で規約を読む。\nもう寝る。"
    assert sent[3]["context"] == "A diary.\nそれは長い。"


def test_deepl_gets_no_context_unless_asked(run):
    [request] = run("deepl")

    assert "context" not in request.json


@pytest.mark.parametrize(
    ("prompt", "again"), [("{source}", [2]), ("{before}\n{source}", [2, 3]), (PROMPT, [1, 2, 3])]
)
def test_reuse_translates_again_where_a_neighbour_that_was_sent_has_changed(run, corpus, prompt, again):
    settings = {"prompt": prompt, "reuse": True, "version": "1"} | (
        {"neighbours": 1} if "{b" in prompt else {}
    )
    run("openai", **settings)
    assert run("openai", **settings) == []
    edited = [*SOURCES[:2], "それは短い。", *SOURCES[3:]]
    write(corpus / "ja.txt", edited)

    assert asked(run("openai", **settings)) == [edited[row] for row in again]
    assert run("openai", **settings) == []


def test_reuse_translates_again_only_the_segments_whose_terms_changed(run, corpus):
    run("openai", prompt=PROMPT, reuse=True, version="1")
    write(corpus / "g.csv", ["source,target", "規約,rules", "京都,Kyoto", "港,port"])

    assert asked(run("openai", prompt=PROMPT, reuse=True, version="1")) == [SOURCES[1]]


def test_resume_repeats_a_finished_segment_whose_neighbour_has_changed(run, corpus):
    run("deepl", lambda r: Response("", 456) if r.json["text"] == [SOURCES[4]] else deepl(r), neighbours=1)
    write(corpus / "ja.txt", ["大阪に住む。", *SOURCES[1:]])

    sent = [request.json["text"][0] for request in run("deepl", resume=True, neighbours=1)]

    assert sent == ["大阪に住む。", SOURCES[1], *SOURCES[4:]]


def test_a_region_comes_from_the_system_or_else_the_corpus_and_is_in_the_reuse_key(run, corpus):
    def target(**settings):
        return [request.json["target_lang"] for request in run("deepl", reuse=True, version="1", **settings)]

    assert target() == ["EN-US"]
    write(corpus / "corpus.toml", (corpus / "corpus.toml").read_text().replace("ja-en", "ja-en-GB"))
    assert target() == ["EN-GB"]
    assert target() == []
    assert target(pair="ja-en-US") == ["EN-US"]
