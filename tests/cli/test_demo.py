def test_the_demo_catches_its_regression_and_leaves_a_project_that_passes(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CI", "true")

    result = cli("demo", "here")

    assert result.code == 0
    assert "REGRESSED: nightly on travel" in result.stdout
    assert "{名前}" in result.stdout
    assert "84時間" in result.stdout
    assert result.stdout.endswith(f"Report: {tmp_path / 'here/results/report.html'}\n")
    assert cli("run", cwd=tmp_path / "here").code == 0
    assert cli("demo", "here", "--json").json["runs"][-1]["verdict"] == "regressed"


def test_the_demo_refuses_a_folder_that_holds_other_files(cli, tmp_path):
    (tmp_path / "mteval.toml").write_text("# mine")

    assert cli("demo", ".").code == 2
    assert (tmp_path / "mteval.toml").read_text() == "# mine"
