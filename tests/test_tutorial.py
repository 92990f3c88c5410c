"""The tutorial is followed in an empty folder, and prints what it says."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.files import ROOT


def test_each_step_prints_the_lines_shown_after_it(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    printed, shown = [], 0
    for language, block in re.findall(r"^```(bash|text)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if language == "bash":
            done = subprocess.run(
                ["sh", "-ec", block], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            printed = done.stdout.splitlines()
        else:
            assert [line for line in block.splitlines() if line not in printed] == [], printed
            shown += 1

    assert shown == 3
    assert any(line.split()[:3] == ["mine", "shop", "pass"] for line in printed)
