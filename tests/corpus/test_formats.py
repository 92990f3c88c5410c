"""TMX, XLIFF, PO, JSON Lines, gzip, stdin and sacrebleu's test sets."""

import csv
import gzip
import hashlib
import io
import json
import sys
import tarfile
from xml.sax.saxutils import escape

import pytest
import sacrebleu

import mteval
from mteval.adapters.base import Failure, Job
from mteval.adapters.file import FileAdapter
from mteval.corpus.codes import span_with_codes, without_codes
from mteval.corpus.files import load_corpus, load_outputs
from mteval.errors import InputError, RunError
from mteval.io import text
from mteval.report.wording import sentence

SOURCES = [
    "駅はどこですか。",
    "切符を3枚ください。",
    'AとBは "同じ" です。',
    "はい。",
    "部屋は静かです。",
    "はい。",
]
REFERENCES = ["Where is the station?", "Give me 3 tickets, please.", 'A & B are "the same" <really>.', "Yes."]
REFERENCES += ["The room is quiet.", "Right."]
OUTPUT = ["Where is a station?", "Give me 5 tickets, please.", 'A & B are "the same".', "Yes.", "", "Sure."]


def tmx(rows, ids=True):
    units = "\n".join(
        f'<tu{f" tuid={chr(34)}{n}{chr(34)}" * ids}><tuv xml:lang="ja-JP"><seg>{escape(source)}</seg></tuv>'
        f'<tuv xml:lang="EN-US"><seg>{escape(target)}</seg></tuv></tu>'
        for n, source, target in rows
    )
    return f'<?xml version="1.0"?>\n<tmx version="1.4"><header/><body>\n{units}\n</body></tmx>'


def xliff_of(units):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file source-language="ja" target-language="en" original="app">'
        f"<body>\n{units}\n</body></file></xliff>"
    )


def xliff2_of(units):
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="ja" trgLang="en">\n'
        f'<file id="app">\n{units}\n</file></xliff>'
    )


def unit(n, source, target, attributes=""):
    return (
        f'<trans-unit id="{n}" {attributes}><source>{source}</source><target>{target}</target></trans-unit>'
    )


def xliff(rows):
    return xliff_of("\n".join(unit(n, escape(source), escape(target)) for n, source, target in rows))


def xliff2(rows):
    return xliff2_of(
        "\n".join(
            f'<unit id="{n}"><segment><source>{escape(s)}</source>'
            f"<target>{escape(t)}</target></segment></unit>"
            for n, s, t in rows
        )
    )


def po(rows):
    def quoted(string):
        return json.dumps(string, ensure_ascii=False)

    entries = (f'msgctxt "{n}"\nmsgid {quoted(s)}\nmsgstr {quoted(t)}\n' for n, s, t in rows)
    return "\n".join(['# A catalogue\nmsgid ""\nmsgstr "Language: en\\n"\n', *entries])


def jsonl(rows):
    return "".join(json.dumps({"id": n, "source": s, "target": t}) + "\n" for n, s, t in rows)


def plain(rows):
    return "".join(f"{target}\n" for _, _, target in rows)


WRITERS = [tmx, xliff, xliff2, po, jsonl]


def rows_of(targets):
    return list(zip(range(1, 7), SOURCES, targets, strict=True))


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        data = content if isinstance(content, bytes) else content.encode(encoding)
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write


def noted(notes):
    assert all(map(sentence, notes))
    return {(note.kind, note.figures.get("treated")): list(note.segments) for note in notes}


@pytest.mark.parametrize("output_as", [*WRITERS, plain])
@pytest.mark.parametrize("reference_as", [*WRITERS, plain])
def test_a_test_set_gives_the_same_scores_and_findings_in_every_format(write, reference_as, output_as):
    reference = write("ref.txt", reference_as(rows_of(REFERENCES)))
    output = write("out.txt.gz", output_as(rows_of(OUTPUT)))
    source = write("source", plain(rows_of(SOURCES))) if reference_as is output_as is plain else None

    scores = mteval.score_files([output], [reference], "ja-en", source).systems["out"]
    [linted] = mteval.lint_files([output], "ja-en", source, [reference]).systems

    assert scores["bleu"].score == pytest.approx(sacrebleu.corpus_bleu(OUTPUT, [REFERENCES]).score)
    assert scores["chrf"].score == pytest.approx(sacrebleu.corpus_chrf(OUTPUT, [REFERENCES]).score)
    expected = mteval.lint(OUTPUT, SOURCES, "ja-en", [[reference] for reference in REFERENCES])
    assert [(f.segment, f.kind) for f in linted.findings] == [(f.segment, f.kind) for f in expected]
    assert ("5", "empty") in [(f.segment, f.kind) for f in expected]


@pytest.mark.parametrize("writer", WRITERS)
def test_outputs_pair_by_id_even_where_a_source_repeats(write, writer):
    reference = write("ref", writer(rows_of(REFERENCES)))
    output = write("out", writer([*rows_of(OUTPUT)[::-1], (9, "他", "Other")]))

    corpus, [read] = load_outputs([output], [reference], "ja-en")

    assert [segment.source for segment in corpus.segments] == SOURCES
    assert read.hypotheses == OUTPUT
    assert len(noted(read.notes)["corpus.extra", "left-out"]) == 1


def test_units_without_ids_pair_by_source(write):
    rows = rows_of(OUTPUT)
    output = write("out", tmx([rows[1], rows[0], *rows[2:]], ids=False))

    assert load_outputs([output], [write("ref", po(rows_of(REFERENCES)))], "ja-en")[1][0].hypotheses == OUTPUT


@pytest.mark.parametrize("first", [0, 1])
def test_numbered_records_pair_with_the_lines_of_plain_text(write, first):
    records = [json.dumps({"id": n, "mt": line}) for n, line in enumerate(OUTPUT, first)]
    output, reference = write("out", "\n".join(records[::-1])), write("ref", plain(rows_of(REFERENCES)))

    assert load_outputs([output], [reference], "ja-en")[1][0].hypotheses == OUTPUT


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("instead", [[], [(4, "いいえ。", "No.")]], ids=["missing", "another source"])
def test_an_output_that_lacks_a_unit_is_refused(write, writer, instead):
    rows = rows_of(OUTPUT)
    output = write("out", writer([*rows[:3], *instead, *rows[4:]]))

    with pytest.raises(InputError, match=r"out has no unit .* 1 of .*: 4\."):
        load_outputs([output], [write("ref", writer(rows_of(REFERENCES)))], "ja-en")


def test_records_whose_ids_are_not_the_test_sets_are_refused(write):
    output = write("out", "\n".join(json.dumps({"id": f"x{n}", "mt": t}) for n, t in enumerate(OUTPUT)))

    with pytest.raises(InputError, match="cannot be paired"):
        load_outputs([output], [write("ref", xliff(rows_of(REFERENCES)))], "ja-en")


def test_a_project_reads_a_bilingual_reference_and_a_missing_unit_fails(write, tmp_path):
    write("ref.tmx.gz", tmx(rows_of([*REFERENCES[:5], ""])))
    write("corpus.toml", 'pair = "ja-en"\nreferences = ["ref.tmx.gz"]')
    write("out.xlf", xliff(rows_of(OUTPUT)[:0:-1]))
    corpus = load_corpus(tmp_path)

    [batch] = FileAdapter(path="out.xlf").translate(Job(corpus, range(5), tmp_path))

    assert noted(corpus.notes) == {("corpus.untranslated", "left-out"): ["6"]}
    assert isinstance(batch.outputs[0], Failure)
    assert [batch.outputs[row] for row in range(1, 5)] == OUTPUT[1:5]


MIXED = xliff_of(
    unit("a", "一", "One")
    + unit("b", "二", "")
    + f'<group translate="no">{unit("c", "三", "Three")}</group>'
    + '<trans-unit id="d"><source>四</source>'
    '<target state="needs-review-translation">Four</target></trans-unit>'
    + unit("e", '<x id="1"/>', '<x id="1"/>')
    + '<trans-unit id="f"><source>六</source><target>Six</target>'
    '<seg-defs xmlns="sdl"><seg id="1" locked="true"/></seg-defs></trans-unit>'
    '<trans-unit id="g"><source>七。八。</source><seg-source><mrk mtype="seg" mid="1">七。</mrk>'
    '<mrk mtype="seg" mid="2">八。</mrk></seg-source><target><mrk mtype="seg" mid="1">Seven.</mrk>'
    '<mrk mtype="seg" mid="2"/></target></trans-unit>'
)


def test_units_that_are_not_plain_translations_are_counted_and_named(write):
    path = write("mixed.sdlxliff", MIXED)
    expected = {
        ("corpus.untranslated", "left-out"): ["b", "g"],
        ("corpus.locked", "left-out"): ["c", "f"],
        ("corpus.unreviewed", "kept"): ["d"],
        ("corpus.textless", "left-out"): ["e"],
    }

    as_reference, _ = load_outputs([], [path], "ja-en")
    alone, [output] = load_outputs([path], [], "ja-en")

    assert list(as_reference.rows) == list(alone.rows) == ["a", "d"]
    assert noted(as_reference.notes) == noted(output.notes) == expected


def test_a_new_unit_that_copies_its_source_is_no_reference_but_is_still_linted(write):
    copy = unit(2, SOURCES[1], SOURCES[1]).replace("<target>", '<target state="new">')
    path = write("app.xlf", xliff_of(unit(1, SOURCES[0], REFERENCES[0]) + copy))

    scores = mteval.score_files([write("out", "\n".join(REFERENCES[:2]))], [path], "ja-en")

    assert scores.systems["out"]["chrf"].score == 100
    assert noted(scores.notes) == {("corpus.untranslated", "left-out"): ["2"]}
    assert {finding.segment for finding in mteval.lint_files([path], "ja-en").systems[0].findings} == {"2"}


@pytest.mark.parametrize("lines", ["1\n4\n", "1\n2\n4\n7\n", "1\n2\n3\n4\n5\n6\n7\n"])
def test_plain_output_may_have_lines_for_the_units_that_are_left_out(write, lines):
    _, [output] = load_outputs([write("out", lines)], [write("ref", MIXED)], "ja-en")

    assert output.hypotheses == ["1", "4"]


@pytest.mark.parametrize("lines", ["1\n2\n4\n", "1\n4\n\n\n"])
def test_plain_output_that_fits_no_count_or_two_is_refused(write, lines):
    with pytest.raises(InputError, match="lines"):
        load_outputs([write("out", lines)], [write("ref", MIXED)], "ja-en")


def test_two_catalogues_compare_alone_and_a_lost_translation_regresses(write):
    rows = rows_of(REFERENCES)
    old, new = (
        write("old.po", po(rows)),
        write("new.po", po([(1, SOURCES[0], ""), *rows[1:5], (7, "他", "Else")])),
    )

    _, [before, after] = load_outputs([old, new], [], "ja-en")

    assert before.hypotheses == [*REFERENCES, None]
    assert after.hypotheses == ["", *REFERENCES[1:5], None, "Else"]
    assert noted(after.notes) == {
        ("corpus.absent", "left-out"): ["6"],
        ("corpus.untranslated", "empty"): ["1"],
    }
    new = write("new.po", po([(1, SOURCES[0], ""), *rows[1:]]))
    assert mteval.compare_files([old, new], [], "ja-en").exit_code == 1


def test_a_candidate_that_lost_many_units_cannot_pass(write):
    rows = [(n, f"{n}番", f"No. {n}") for n in range(20)]

    with pytest.raises(InputError, match="6 of the 20"):
        mteval.compare_files([write("old", jsonl(rows)), write("new", jsonl(rows[6:]))], [], "ja-en")


def test_unrelated_catalogues_are_linted_each_alone(write):
    files = [write("a.po", po([(1, "一", "One")])), write("b.po", po([(1, "一", ""), (2, "二", "Two")]))]

    linted = mteval.lint_files(files, "ja-en")

    assert [(each.name, each.segments, each.findings) for each in linted.systems] == [
        ("a", 1, []),
        ("b", 1, []),
    ]
    assert noted(linted.notes) == {("corpus.untranslated", "left-out"): ["1"]}


CATALOGUE = """\
#, fuzzy, c-format
#| msgid "Shut"
msgid "Close"
msgstr "draft"

msgid "One file"
msgid_plural "%d files"
msgstr[0] "first"
msgstr[1] "sec"
  "ond\\n"

#, fuzzy
#~ msgid "Old"
#~ msgstr "gone"

msgid "Open"
msgstr "a\u2028b"
"""


@pytest.mark.parametrize(
    ("pair", "plural"),
    [
        ("en-de", [("2", "One file", "first"), ("2[1]", "%d files", "second\n")]),
        ("en-ja", [("2", "%d files", "first")]),
    ],
)
def test_each_plural_form_is_a_unit_and_a_fuzzy_entry_is_no_reference(write, pair, plural):
    corpus, _ = load_outputs([], [write("ref.po", CATALOGUE)], pair)

    assert [(s.id, s.source, *s.references) for s in corpus.segments] == [*plural, ("3", "Open", "a\u2028b")]
    assert noted(corpus.notes) == {("corpus.fuzzy", "left-out"): ["1"]}


RUSSIAN = "n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2"
ONE_FILE, FILES = "One file", "%d files"


def plural_entry(language, number, rule, *forms):
    header = f"Language: {language}\\nPlural-Forms: nplurals={number}; plural={rule};\\n"
    entry = f'msgid ""\nmsgstr "{header}"\n\nmsgid "{ONE_FILE}"\nmsgid_plural "{FILES}"\n'
    return entry + "".join(f'msgstr[{n}] "{form}"\n' for n, form in enumerate(forms))


@pytest.mark.parametrize(
    ("language", "number", "rule", "forms", "sources"),
    [
        ("ru", 3, RUSSIAN, "abc", [FILES] * 3),
        ("ru", 4, RUSSIAN, "abcd", [FILES] * 4),
        ("fr", 2, "n > 1", "ab", [ONE_FILE, FILES]),
        ("ar", 3, "n==0 ? 0 : n==1 ? 1 : 2", "abc", [FILES, ONE_FILE, FILES]),
        ("ja", 2, "n != 1", "ab", [ONE_FILE, FILES]),
        ("ja", 2, "n != 1", ["a", ""], [FILES]),
        ("de", 2, "EXPRESSION", "ab", [ONE_FILE, FILES]),
    ],
)
@pytest.mark.parametrize("as_source", [False, True])
def test_every_plural_form_is_read_beside_the_source_for_its_counts(
    write, language, number, rule, forms, sources, as_source
):
    path = write("out.po", plural_entry(language, number, rule, *forms))

    corpus, [output] = load_outputs([path], [], f"en-{language}", path if as_source else None)

    assert [segment.source for segment in corpus.segments] == sources
    assert output.hypotheses == list(filter(None, forms))


@pytest.mark.parametrize(
    ("language", "number", "rule", "paired"),
    [("fr", 2, "n > 1", "ab"), ("ru", 3, RUSSIAN, "abc"), ("ja", 1, "0", "a"), ("ja", 2, "n != 1", "b")],
)
def test_a_template_pairs_with_the_plural_forms_of_its_catalogue(write, language, number, rule, paired):
    template = write("app.pot", plural_entry("", "INTEGER", "EXPRESSION", "", ""))
    catalogue = write("out.po", plural_entry(language, number, rule, *"abc"[:number]))

    assert load_outputs([catalogue], [], f"en-{language}", template)[1][0].hypotheses == list(paired)


def test_a_fuzzy_output_is_used_as_written(write):
    path = write("de.po", CATALOGUE)

    _, [output] = load_outputs([path], [], "en-de", path)

    assert output.hypotheses[0] == "draft"
    assert noted(output.notes) == {("corpus.fuzzy", "kept"): ["1"]}


CODED = 'Press <g id="1">Save</g> now<x id="2"/>'


@pytest.mark.parametrize(
    "document",
    [
        xliff_of(unit(1, "源", CODED)),
        xliff_of(
            unit(1, "源", 'Press <bpt id="1">&lt;b></bpt>Save<ept id="1">&lt;/b></ept> now<ph id="2">br</ph>')
        ),
        xliff_of(
            unit(1, "源", 'Press <bx id="1" rid="r"/><mrk>Save</mrk><ex id="9" rid="r"/> now<x id="2"/>')
        ),
        xliff2([(1, "源", "@")]).replace("@", 'Press <pc id="1">Save</pc> no<cp hex="77"/><ph id="2"/>'),
        xliff2([(1, "源", "@")]).replace("@", 'Press <sc id="1"/>Save<ec startRef="1"/> now<ph id="2"/>'),
        tmx([(1, "源", "@")]).replace(
            "@", 'Press <bpt i="7" x="1">b</bpt>Save<ept i="7">/b</ept> now<ph x="2"/>'
        ),
    ],
)
def test_inline_codes_are_spelt_alike_in_every_format(write, document):
    _, [output] = load_outputs([write("out", document)], [], "ja-en")

    assert output.hypotheses == [CODED]


def test_the_checks_see_inline_codes_and_the_metrics_do_not(write):
    source = '<g id="1">保存</g>を今すぐ押します<x id="2"/>'
    reference = write("ref", xliff_of(unit(1, source, f"{CODED} to keep it")))
    output = write("out", xliff_of(unit(1, source, 'Press <g id="1">Save</g> now to store it')))

    bleu = mteval.score_files([output], [reference], "ja-en").systems["out"]["bleu"]
    findings = [system.findings for system in mteval.lint_files([reference, output], "ja-en").systems]

    words = sacrebleu.corpus_bleu(["Press Save now to store it"], [["Press Save now to keep it"]])
    assert bleu.score == pytest.approx(words.score)
    assert [[finding.kind for finding in each] for each in findings] == [[], ["markup"]]


def test_codes_are_dropped_alike_in_every_format(write):
    source, hypothesis = '<g id="1">保存</g>を押します', 'Press <g id="1">Save</g> now to store it'
    reference = f"{CODED} to keep it"
    files = [
        write(name, xliff_of(unit(1, source, text))) for name, text in (("o", hypothesis), ("r", reference))
    ]

    in_xliff = mteval.score_files(files[:1], files[1:], "ja-en").systems["o"]

    assert mteval.score([hypothesis], [[reference]], "ja-en") == in_xliff


def test_an_output_loses_the_codes_that_its_test_set_was_exported_without(write):
    given = xliff_of(unit(1, '<g id="1">保存</g>を押す', CODED) + unit(2, "はい", 'Yes<x id="1"/>'))

    _, [output] = load_outputs([write("out", given)], [], "ja-en", write("source", "保存を押す\nはい\n"))

    assert output.hypotheses == ["Press Save now", 'Yes<x id="1"/>']


@pytest.mark.parametrize(
    ("words", "found"), [("Press", "Press"), ("Save", "Save"), ("now", "now"), ("ve no", "ve</g> no")]
)
def test_a_span_is_found_again_among_the_codes(words, found):
    start = without_codes(CODED).index(words)

    assert CODED[slice(*span_with_codes(CODED, (start, start + len(words))))] == found


def test_a_reference_is_never_scored_in_place_of_an_output_under_an_unknown_key(write):
    def scored(targets, **more):
        rows = zip(SOURCES, targets, *more.values(), strict=True)
        lines = (json.dumps(dict(zip(["src", "tgt", *more], row, strict=True))) for row in rows)
        files = write("out", "\n".join(lines)), write("ref", plain(rows_of(REFERENCES)))
        return mteval.score_files(files[:1], files[1:], "ja-en").systems["out"]["chrf"].score

    with pytest.raises(InputError, match="`generated`"):
        scored(REFERENCES, generated=OUTPUT)
    assert scored(REFERENCES, model=["m"] * 6) == 100
    assert scored(REFERENCES, pred=OUTPUT) == scored(OUTPUT, url=list("abcdef")) < 100


@pytest.mark.parametrize("writer", [tmx, xliff, xliff2, jsonl])
def test_an_id_that_is_the_source_is_not_shown(write, writer):
    corpus, _ = load_outputs([write("out", writer([("秘密", "秘密", "Secret"), (7, "7", "7")]))], [], "ja-en")

    assert [segment.id for segment in corpus.segments] == ["#1", "7"]


@pytest.mark.parametrize("damage", ["<![CDATA[a secret", "<!-- a secret -- -->", "<!-- a secret é"])
def test_the_message_for_malformed_xml_quotes_no_text(write, damage):
    with pytest.raises(InputError, match=r"line \d") as error:
        load_outputs([write("out", xliff_of(unit(1, "源", damage)))], [], "ja-en")

    assert "secret" not in str(error.value)


def test_the_segments_of_a_unit_are_joined_in_the_targets_order(write):
    parts = (
        '<segment><source>一。</source><target order="3">One.</target></segment>'
        "<ignorable><source> </source></ignorable>"
        '<segment><source>二。</source><target order="1">Two.</target></segment>'
    )

    corpus, [output] = load_outputs([write("out", xliff2_of(f'<unit id="u">{parts}</unit>'))], [], "ja-en")

    assert (corpus.segments[0].source, output.hypotheses) == ("一。 二。", ["Two. One."])


def test_an_id_may_recur_in_another_file_element_and_never_shows_the_source(write):
    second = f'</body></file><file original="b"><body>{unit(1, "二", "Two")}{unit("秘密", "秘密", "Secret")}'

    corpus, _ = load_outputs([], [write("ref", xliff_of(unit(1, "一", "One") + second))], "ja-en")

    assert [(s.id, s.document) for s in corpus.segments] == [("app/1", "app"), ("b/1", "b"), ("#3", "b")]


def test_a_memory_with_two_variants_of_a_language_needs_the_pair_to_choose(write):
    british = '<tuv xml:lang="en-GB"><seg>Colour</seg></tuv></tu>'
    path = write("ref.tmx", tmx([(1, "色", "Color")]).replace("</tu>", british))

    assert load_outputs([], [path], "ja-en_GB")[0].segments[0].references == ("Colour",)
    with pytest.raises(InputError, match="EN-US and en-GB"):
        load_outputs([], [path], "ja-en")


def test_one_file_of_records_can_be_both_reference_and_output(write):
    path = write("all.jsonl", json.dumps({"src": "一", "refs": ["One", "1"], "mt": "Un", "domain": "news"}))

    corpus, [output] = load_outputs([path], [path], "ja-en")

    assert (corpus.segments[0].references, corpus.segments[0].tag, output.hypotheses) == (
        ("One", "1"),
        "news",
        ["Un"],
    )


def test_records_may_be_keyed_by_language(write):
    path = write("ref.jsonl", json.dumps({"translation": {"en": "One", "ja": "一"}}))

    [segment] = load_outputs([], [path], "ja-en")[0].segments

    assert (segment.source, segment.references) == ("一", ("One",))


@pytest.mark.parametrize(
    ("content", "encoding", "option"),
    [
        (tmx(rows_of(OUTPUT)), "utf-16", "utf-8"),
        (tmx(rows_of(OUTPUT)).replace("?>", ' encoding="utf-16"?>'), "utf-8-sig", "utf-8"),
        (tmx(rows_of(OUTPUT)).replace("?>", ' encoding="Shift_JIS"?>'), "cp932", "utf-8"),
        (tmx(rows_of(OUTPUT)).replace("?>", ' encoding="utf-16"?>'), "utf-8", "utf-8"),
        (tmx(rows_of(OUTPUT)).replace("?>", ' encoding="UTF-8"?>'), "utf-8", "cp932"),
        (xliff(rows_of(OUTPUT)), "cp932", "cp932"),
        (po(rows_of(OUTPUT)).replace('"Lang', '"Content-Type: charset=UTF-8\\nLang'), "utf-8", "cp932"),
        (
            po(rows_of(OUTPUT)).replace('"Lang', '"Content-Type: text/plain; charset=EUC-JP\\nLang'),
            "euc-jp",
            "utf-8",
        ),
    ],
    ids=lambda value: "",
)
def test_a_file_may_state_its_own_encoding(write, content, encoding, option):
    corpus, _ = load_outputs([], [], "ja-en", write("source", content, encoding), option)

    assert [segment.source for segment in corpus.segments] == SOURCES


def test_the_settings_beside_a_file_outrank_the_encoding_that_it_declares(write):
    path = write("ref.tmx", tmx([(1, "①", "One")]).replace("?>", ' encoding="Shift_JIS"?>'), "cp932")
    with pytest.raises(InputError, match=r"ref\.tmx\.toml"):
        load_outputs([], [path], "ja-en")

    write("ref.tmx.toml", 'encoding = "cp932"')

    assert load_outputs([], [path], "ja-en")[0].segments[0].source == "①"


ONE = [(1, "一", "One")]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.txt", xliff(rows_of(OUTPUT))[:-30], "line 8"),
        ("a.xlf", "Just text\n", "line 1"),
        ("a.txt", po(ONE)[:-3], "line 7"),
        ("a.po", po(ONE).replace("\n", "\r"), "CR alone"),
        ("a.txt", po(ONE) + '\nmsgid "二"\n', "line 9"),
        ("a.txt", jsonl(ONE) + '{"id": 2, "target"\n', "line 2"),
        ("a.txt", jsonl(ONE) + '{"target": "Two"}\n', "line 2"),
        ("a.txt", jsonl([(1, "一", 1)]), "line 1"),
        ("a.txt", '{"id": 1, "reference": "One"}', "hypothesis"),
        ("a.txt", xliff2([(1, "一", "@")]).replace("@", '<cp hex="D800"/>'), "line 3"),
        *[("a.txt", writer(ONE * 2), r"line \d+.* repeats .* line \d") for writer in WRITERS],
        ("a.txt", tmx(ONE).replace("EN-US", "de"), "de, ja-JP"),
        ("a.txt", xliff(ONE).replace('"en"', '"de"'), "into de"),
        ("a.txt", xliff2(ONE).replace('"ja"', '"de"'), "from de"),
        ("a.txt", po(ONE).replace(": en", ": de"), "into de"),
        ("a.txt", '<?xml version="1.0"?>\n<resources><string>One</string></resources>', "resources"),
        ("a.txt", "<html>\n<p>One</p>\n</html>\n", "html"),
        ("a.txt", '<tstset setid="x">\n<doc><seg id="1">One</seg></doc>\n</tstset>', "tstset"),
        ("a.txt", '[\n  "One"\n]', "JSON"),
        ("a.txt", '{\n  "one": "One"\n}', "line 1"),
        ("a.csv", "segment,hypothesis\n1,One\n", "table"),
        ("a.txt", gzip.compress(b"One\n" * 99)[:-9], "gzip"),
    ],
    ids=lambda value: "",
)
def test_a_malformed_or_foreign_file_is_refused_with_its_place(write, name, content, place):
    with pytest.raises(InputError, match=f"{name}.*{place}"):
        load_outputs([write(name, content)], [write("ref", "One\n")], "ja-en")


@pytest.mark.parametrize(
    "line", ["<b>One</b> two", "<unk> two", "{name} left", "# One", "[Music]", "[1]", '"One"']
)
def test_text_that_only_begins_like_markup_is_text(write, line):
    _, [output] = load_outputs([write("out", f"{line}\n")], [write("ref", "One\n")], "ja-en")

    assert output.hypotheses == [line]


def test_a_system_that_answered_its_first_line_in_json_still_wrote_text(write):
    lines = ['{"translation": "One"}', "Two"]

    _, [output] = load_outputs([write("out", "\n".join(lines))], [write("ref", "One\nTwo")], "ja-en")

    assert output.hypotheses == lines


@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY e "text">]', '[<!ENTITY e SYSTEM "{own}">]', 'SYSTEM "{own}"']
)
def test_entities_are_never_expanded_or_fetched(write, doctype):
    own = write("own.dtd", '<!ENTITY e "text">')
    document = tmx([(1, "一", "@")]).replace("@", "&e;")
    document = document.replace("<tmx", f"<!DOCTYPE tmx {doctype.format(own=own.as_uri())}><tmx")

    with pytest.raises(InputError, match="entit"):
        load_outputs([], [write("ref.tmx", document)], "ja-en")


def test_a_compressed_file_is_held_to_the_limit_as_it_unpacks(write, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 2**20)
    # Its damaged end is never reached.
    path = write("big", gzip.compress(b"a\n" * 2**22)[:-9])

    with pytest.raises(InputError, match="larger than the limit"):
        text.read_bytes(path)


def test_one_file_may_be_standard_input(write, monkeypatch):
    piped = gzip.compress(xliff(rows_of(OUTPUT)).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))

    _, [output] = load_outputs(["-"], [write("ref", plain(rows_of(REFERENCES)))], "ja-en")

    assert (output.name, output.hypotheses) == ("stdin", OUTPUT)
    with pytest.raises(InputError, match="only one"):
        load_outputs(["-"], ["-"], "ja-en")


@pytest.mark.parametrize(
    ("line", "kinds"), [("Save the file", ["corpus.short-lines"]), ("Save the file now", [])]
)
def test_a_note_explains_bleu_0_for_short_lines(write, line, kinds):
    path = write("same", f"Open\n{line}\n")

    scores = mteval.score_files([path], [path], "ja-en")

    assert [kind for kind, _ in noted(scores.notes)] == kinds
    assert (scores.systems["same"]["bleu"].score == 0) == bool(kinds)


@pytest.fixture
def toy_set(write, tmp_path, monkeypatch):
    """A test set of sacrebleu's own kind, which it downloads from a file."""
    from sacrebleu.dataset import DATASETS, WMTXMLDataset, base

    def version(tag, attributes, lines):
        segments = "".join(f'<seg id="{n}">{escape(line)}</seg>' for n, line in enumerate(lines, 1))
        return f"<{tag} {attributes}><p>{segments}</p></{tag}>"

    body = version("src", 'lang="ja"', SOURCES) + version("ref", 'lang="en" translator="A"', REFERENCES)
    body += version("ref", 'lang="en" translator="B"', SOURCES)
    xml = write("set.xml", f'<dataset><doc id="d" origlang="ja" domain="travel">{body}</doc></dataset>')
    with tarfile.open(archive := tmp_path / "toy.tar.gz", "w:gz") as packed:
        packed.add(xml, "set.xml")
    monkeypatch.setattr(base, "SACREBLEU_DIR", str(tmp_path / "cache"))
    checksum = hashlib.md5(archive.read_bytes()).hexdigest()
    toy = WMTXMLDataset(
        "toy/dev", [archive.as_uri()], md5=[checksum], langpairs={"ja-en": ["set.xml"]}, refs=["A"]
    )
    monkeypatch.setitem(DATASETS, "toy/dev", toy)
    return archive


def test_a_named_test_set_is_downloaded_once_into_sacrebleus_cache(write, tmp_path, toy_set):
    scores = mteval.score_files([write("out", plain(rows_of(OUTPUT)))], ["sacrebleu:toy/dev"], "ja-en")
    toy_set.unlink()
    write("corpus.toml", 'pair = "ja-en"\nreferences = ["sacrebleu:toy/dev"]')

    first = load_corpus(tmp_path).segments[0]

    assert scores.systems["out"]["bleu"].score == pytest.approx(
        sacrebleu.corpus_bleu(OUTPUT, [REFERENCES]).score
    )
    assert (first.source, first.references, first.document, first.tag) == (
        SOURCES[0],
        (REFERENCES[0],),
        "d",
        "travel",
    )


def test_a_named_test_set_that_cannot_be_had_is_an_error(toy_set):
    for name, pair in (("toy/dve", "ja-en"), ("toy/dev", "de-en")):
        with pytest.raises(InputError, match="toy/dev"):
            load_outputs([], [f"sacrebleu:{name}"], pair)
    toy_set.write_bytes(b"another checksum")
    with pytest.raises(RunError, match="toy/dev"):
        load_outputs([], ["sacrebleu:toy/dev"], "ja-en")


def test_real_files_give_the_counts_and_texts_of_other_parsers(data):
    folder = data / "l10n-files"
    with (folder / "expected.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in (row for row in rows if not row["file"].endswith((".tbx", ".tsv"))):
        pair = "-".join(row[side].replace("-", "_") for side in ("source_lang", "target_lang"))
        corpus, [output] = load_outputs([folder / row["file"]], [], pair)

        texts = [without_codes(text) for text in (corpus.segments[0].source, output.hypotheses[0])]
        escaped = [text.replace("\n", r"\n").replace("\t", r"\t") for text in texts]
        assert len(corpus.segments) == int(row["translated_units"]), row["file"]
        assert escaped == [row["first_source"], row["first_target"]]
