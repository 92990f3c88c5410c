import pytest

from mteval.errors import InputError, RunError
from tests.adapters.contract import make_adapter, make_job, outputs_of


def test_a_command_starts_once_in_the_projects_root(tmp_path):
    adapter = make_adapter("command", command=["sh", "-c", "echo started >> starts; cat"])

    outputs_of(adapter, make_job(["line"] * 500, tmp_path))

    assert (tmp_path / "starts").read_text() == "started\n"


def test_no_line_is_handed_over_from_a_command_that_dropped_one(tmp_path):
    batches = make_adapter("command", command=["sed", "2d"]).translate(make_job(["x"] * 5000, tmp_path))

    with pytest.raises(RunError, match="4999 lines for 5000"):
        next(batches)


def test_model_files_pin_the_identity(tmp_path):
    adapter = make_adapter("command", command=["cat"], model_files=["model.bin"])
    (tmp_path / "model.bin").write_text("old")
    before = adapter.identity(tmp_path)
    (tmp_path / "model.bin").write_text("new")

    assert before.pins_model
    assert adapter.identity(tmp_path) != before
    assert not make_adapter("command", command=["cat"]).identity(tmp_path).pins_model


@pytest.mark.parametrize("model_files", [[], ["model.bin"]])
@pytest.mark.parametrize(
    ("command", "code"),
    [
        (["python3", "engine.py"], "engine.py"),
        (["python3", "my engine.py"], "my engine.py"),
        (["python3", "-m", "engine"], "engine.py"),
        (["python3", "-c", "import engine; engine.main()"], "engine.py"),
        (["./go"], "go"),
        (["bash", "-eu", "go"], "go"),
        (["Rscript", "--vanilla", "engine.R"], "engine.R"),
        (["runner", "--script=engine.lua"], "engine.lua"),
        (["sh", "-c", "tee calls.log|python3 'engine.py' 2>calls.log"], "engine.py"),
    ],
)
def test_the_script_is_part_of_the_identity_and_its_log_is_not(tmp_path, command, code, model_files):
    adapter = make_adapter("command", command=[*command, "calls.log"], model_files=model_files)
    for name in (code, "model.bin", "calls.log"):
        (tmp_path / name).write_text("old")
    before = adapter.identity(tmp_path)

    (tmp_path / "calls.log").write_text("new")
    assert adapter.identity(tmp_path) == before
    (tmp_path / code).write_text("new")
    assert adapter.identity(tmp_path) != before
    assert before.pins_model == bool(model_files)


@pytest.mark.parametrize("command", ["python3 translate.py", []])
def test_a_command_must_be_a_list(command):
    with pytest.raises(InputError, match="is a list, such as"):
        make_adapter("command", command=command)
