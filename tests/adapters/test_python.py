import time

import pytest

from mteval.adapters.base import Failure
from mteval.errors import RunError
from tests.adapters.contract import make_adapter, make_job, outputs_of


def translate(folder, expression, **settings):
    (folder / "engine.py").write_text(f"def run(x): return {expression}")
    return outputs_of(make_adapter("python", callable="engine:run", **settings), make_job("abc", folder))


def test_sources_come_in_batches_of_the_stated_size(tmp_path):
    assert translate(tmp_path, "[''.join(x)] * len(x)", batch_size=2) == ["ab", "ab", "c"]


def test_none_is_a_failed_segment_and_an_empty_string_is_not(tmp_path):
    failure, *texts = translate(tmp_path, "[None, '', 'None']")

    assert isinstance(failure, Failure)
    assert texts == ["", "None"]


def test_a_function_of_one_string_needs_one_setting(tmp_path):
    with pytest.raises(RunError, match="batched = false"):
        translate(tmp_path, "x.upper()")
    assert translate(tmp_path, "x.upper()", batched=False) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [("x[1:]", "2 translations for 3 sources"), ("'abc'", "returned a str"), ("[{}] * 3", "a dict in place")],
)
def test_a_wrong_shape_is_never_scored(tmp_path, expression, message):
    with pytest.raises(RunError, match=message):
        translate(tmp_path, expression)


def test_an_array_of_translations_is_as_good_as_a_list(tmp_path):
    assert translate(tmp_path, "__import__('numpy').array(x)") == ["a", "b", "c"]


def test_a_model_loads_once_for_all_batches(tmp_path):
    (tmp_path / "engine.py").write_text("print('loaded', file=open('loads', 'a'))\nrun = lambda x: x")

    outputs_of(make_adapter("python", callable="engine:run", batch_size=1), make_job("abc", tmp_path))

    assert (tmp_path / "loads").read_text().split() == ["loaded"]


@pytest.mark.parametrize("folder", [".", "installed"])
@pytest.mark.parametrize("model_files", [[], ["model.bin"]])
def test_the_functions_module_is_part_of_the_identity(tmp_path, monkeypatch, folder, model_files):
    adapter = make_adapter("python", callable="engine:run", model_files=model_files)
    (tmp_path / "installed").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "installed")
    module = tmp_path / folder / "engine.py"
    for path in (module, tmp_path / "model.bin"):
        path.write_text("old")
    before = adapter.identity(tmp_path)
    module.write_text("new")

    assert adapter.identity(tmp_path) != before
    assert before.pins_model == bool(model_files)


def test_latency_is_that_of_each_call_without_the_import(tmp_path):
    script = "import time\ntime.sleep(0.5)\ndef translate(sources): time.sleep(0.02); return sources"
    (tmp_path / "engine.py").write_text(script)
    adapter, started = make_adapter("python", callable="engine:translate", batch_size=2), time.perf_counter()

    latencies = [each for batch in adapter.translate(make_job("abc", tmp_path)) for each in batch.latencies]

    assert len(latencies) == 2
    assert 0.04 <= sum(latencies) <= time.perf_counter() - started - 0.5
