"""The sentences and terms here are model-written."""

import openpyxl
import pytest

import mteval
from mteval.checks.base import Lines
from mteval.checks.glossary import Glossary
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import Pair, parse_pair
from mteval.corpus.termbase import Entry, read_glossary
from mteval.errors import InputError

EN_JA = Pair("en", "ja")
TERMS = {
    "en-ja": "folder=フォルダー, shared folder=共有領域, open=開く, save=保存する, policy=規約|ポリシー, "
    "Word=Word, IT=情報技術, sign-in=サイン イン",
    "ja-en": "京都=Kyoto, 市長=mayor, 副市長=deputy head, 子供=child, 手続=procedure, ログ=log, 申請=apply",
    "en-de": "book=Buch, shared folder=freigegebener Ordner",
    "en-ru": "folder=папка",
}


def flaws(pair, source, line, *references, preferred=False):
    rows = (term.split("=") for term in TERMS[pair].split(", "))
    entries = [Entry(term, tuple(targets.split("|"))) for term, targets in rows]
    corpus = plain_corpus("c", parse_pair(pair), [Segment("1", source, references)])
    return list(
        Glossary(entries, corpus.pair, preferred=preferred).find(Lines(corpus, [0], corpus.segments, [line]))
    )


@pytest.mark.parametrize(
    ("pair", "source", "line"),
    [
        ("en-ja", "Open the Folders", "ﾌｫﾙﾀﾞｰを開いてください"),
        ("en-ja", "Save the policy", "ポリシーを保存"),
        ("en-ja", "A shared folder", "共有領域"),
        ("en-ja", "Sign in to Word", "ＷＯＲＤにサインイン"),
        ("en-ja", "It is a word, is it?", "単語ですか"),
        ("en-ja", "Reopen {folder} at https://a.jp/policy", "{folder}を再開 https://a.jp/policy"),
        ("ja-en", "東京都のブログ", "A blog from Tokyo"),
        ("ja-en", "副市長の子供", "The Deputy Head's children"),
        ("ja-en", "申請の手続", "Procedures for applying"),
        ("en-de", "In shared folders, books", "Handbücher in freigegebenen Ordnern"),
        ("en-ru", "In the folder", "В папке"),
    ],
)
def test_a_line_that_follows_the_glossary_is_not_flagged(pair, source, line):
    assert flaws(pair, source, line) == []


@pytest.mark.parametrize(
    ("pair", "source", "line", "term"),
    [
        ("en-ja", "Two FOLDERS", "二つのディレクトリ", "FOLDERS"),
        ("en-ja", "A shared folder", "共有フォルダー", "shared folder"),
        ("en-ja", "Our policies", "方針", "policies"),
        ("en-ja", "Open it", "開始する", "Open"),
        ("en-ja", "Große… Word", "ワード", "Word"),
        ("ja-en", "ﾌﾞﾛｸﾞとﾛｸﾞ", "A blog and a record", "ﾛｸﾞ"),
        ("ja-en", "手続きは終わりです", "The process is over", "手続"),
        ("en-de", "A book", "Ein Heft", "book"),
    ],
)
def test_a_term_that_is_not_used_is_marked_in_the_source(pair, source, line, term):
    [flaw] = flaws(pair, source, line)

    assert (source[slice(*flaw.source_span)], flaw.strict) == (term, True)


def test_a_term_that_a_reference_does_without_is_not_asked_for():
    assert flaws("en-ja", "A folder", "入れ物", "フォルダー", "置き場") == []
    assert len(flaws("en-ja", "A folder", "入れ物", "フォルダー")) == 1


def test_a_preferred_glossary_or_row_is_not_strict(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("source,target,status\nfile,ファイル,Preferred\nfolder,フォルダー,\n")

    found = mteval.lint(["書類です", "入れ物です"], ["A file", "A folder"], "en-ja", glossary=path)

    assert [(f.segment, f.strict) for f in found if f.kind == "glossary"] == [("1", False), ("2", True)]
    assert [flaw.strict for flaw in flaws("en-ja", "A folder", "入れ物", preferred=True)] == [False]


def tbx(term, entry="termEntry", section="langSet", group="tig", head="<martif>"):
    return f"""{head}<{entry}>
    <{section} xml:lang="en-US"><{group}><term>{term}</term></{group}></{section}>
    <{section} xml:lang="ja"><{group}><term>規約</term></{group}><{group}><term>ポリシー</term></{group}>
    <{group}><term>方針</term>
    <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></{group}>
    </{section}></{entry}></martif>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.csv", "Source,Target,Note\npolicy,規約 | ポリシー,legal\n"),
        ("g.csv", "Our terms\nja-JP;fr;en\n規約|ポリシー;règle;policy\n"),
        ("g.tsv", "英語\t日本語\npolicy\t規約|ポリシー\n"),
        ("g.txt", "# OmegaT\npolicy\t規約|ポリシー\ta comment\n"),
        ("g.tbx", tbx("<hi>policy</hi>")),
        ("g.tbx", tbx("policy", "conceptEntry", "langSec", "termSec", '<martif xmlns="urn:iso:30042">')),
    ],
)
def test_every_format_gives_the_same_entry(tmp_path, name, content):
    (tmp_path / name).write_text(content)

    assert read_glossary(tmp_path / name, EN_JA) == [Entry("policy", ("規約", "ポリシー"))]


def test_a_workbook_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Japanese", "English"])
    book.active.append(["規約", "policy"])
    book.save(tmp_path / "g.xlsx")

    assert read_glossary(tmp_path / "g.xlsx", EN_JA) == [Entry("policy", ("規約",))]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("g.csv", "source,target\nfile,ファイル\nfolder,\n", "g.csv, row 3"),
        ("g.csv", "source,target,status\nfile,ファイル,maybe\n", "g.csv, row 2"),
        ("g.tsv", "file\tファイル\nfolder\n", "g.tsv, row 2"),
        ("g.csv", "file,ファイル\n", "no column"),
        ("g.csv", "source,target\nファイル,file\n", "other way"),
        ("g.tbx", "<martif>\n<termEntry></martif>", "g.tbx.*line 2"),
        ("g.tbx", tbx("policy").replace("en-US", "fr"), "no term"),
        ("g.tbx", tbx("&e;", head='<!DOCTYPE martif [<!ENTITY e "policy">]><martif>'), "never expanded"),
        (
            "g.tbx",
            tbx("&e;", head='<!DOCTYPE martif [<!ENTITY e SYSTEM "g.tbx">]><martif>'),
            "never expanded",
        ),
    ],
)
def test_a_bad_glossary_is_refused_with_its_place(tmp_path, name, content, said):
    (tmp_path / name).write_text(content)

    with pytest.raises(InputError, match=said):
        read_glossary(tmp_path / name, EN_JA)
