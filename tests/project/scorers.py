"""Stand-ins for a metric from outside, which counts zebras, a model reader with its study, and a panel."""

import re

from tests.adapters.servers import chat_reply

PROGRAM = """
import json, sys
for line in sys.stdin:
    print(json.loads(line)["hypothesis"].count("zebra"))
    print(file=open("asked", "a"))
"""
SETTINGS = """
[gate]
metrics = ["zebras"]
[metrics.external.zebras]
command = ["{python}", "zebras.py"]
range = [0, 1]
higher_is_better = false
version = "1"
"""
PANEL = '[panel]\nlearners = "learners.csv"\nanswers = "answers.csv"\nsimulated = true\nmarking = "exact"\n'
PASSAGES = range(10, 22)
FILLER = "この町には古い橋があり、毎朝多くの人がそこを渡って駅へ向かう。"


def reply(request):
    passage, _, question = request.json["messages"][-1]["content"].partition("Question:")
    found = [
        letter for letter, option in re.findall(r"^([A-D])\. (.*)$", question, re.M) if option in passage
    ]
    return chat_reply(found[0] if found else "A")


def translate(project, colour):
    project.write("out/t.txt", [line for n in PASSAGES for line in (f"{n}番は{colour}だ。", FILLER)])


def write_panel(project, right, wrong, levels, points):
    """A simulated learner of `c` for each level, with that many answers right. Returns `[panel]`."""
    rows = [f"L{n},{segment},{text}" for n in levels for segment, text in enumerate(right[:n] + wrong[n:], 1)]
    project.write("corpora/c/learners.csv", ["learner,score", *(f"L{n},{points * n}" for n in levels)])
    project.write("corpora/c/answers.csv", ["learner,segment,translation", *rows])
    return PANEL + 'method = "all"'


def write_study(project, control=True):
    project.write("corpora/r/study.toml", 'pair = "en-ja"')
    for n in PASSAGES:
        project.write(
            f"corpora/r/passages/{n}.toml",
            f'source = "Number {n} is red.\\n\\nPeople cross the old bridge {n} each morning."\n'
            + (f'control = "{n}番は赤だ。\\n\\n{FILLER}"\n' if control else "")
            + '[[questions]]\ntext = "何色か。"\noptions = ["赤", "青", "緑", "黒"]\nanswer = "A"',
        )
