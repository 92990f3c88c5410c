"""What holds whether or not the extras are installed."""

import subprocess
import sys
import tomllib
import warnings

import pytest

from mteval.adapters.base import Failure
from mteval.adapters.local import translate_by_length
from mteval.engines.models import library_faults, local_folder
from mteval.errors import InputError, RunError
from mteval.project.systems import load_system
from tests.adapters.contract import make_adapter, make_job, outputs_of
from tests.files import TEMPLATES


def test_batches_hold_inputs_of_similar_length_and_outputs_keep_their_places(tmp_path):
    job, batches = make_job(["a", "bbbb", " ", "cc", "ddddd", "eeeeeee", "skip"], tmp_path, range(6)), []

    def translate(batch, sources):
        batches.append(sources)
        return [("".join(tokens).upper(), 1) for tokens in batch]

    done = translate_by_length(
        job, lambda texts, _: list(map(list, texts)), translate, split=False, limit=5, batch_size=2
    )
    outputs = {position: output for batch in done for position, output in batch.outputs.items()}

    assert batches == [["ddddd", "bbbb"], ["cc", "a"]]
    assert isinstance(outputs.pop(5), Failure)
    assert outputs == {0: "A", 1: "BBBB", 2: "", 3: "CC", 4: "DDDDD"}


@pytest.mark.parametrize(
    ("extra", "module", "files"),
    [
        ("transformers", "torch", ["config.json"]),
        ("ctranslate2", "ctranslate2", ["model.bin", "spiece.model"]),
    ],
)
def test_a_missing_extra_names_its_install_command(extra, module, files, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    for name in files:
        (tmp_path / name).touch()

    with pytest.raises(RunError, match=rf'pip install "\.\[{extra}\]"'):
        make_adapter(extra, model=".").identity(tmp_path)


@pytest.mark.parametrize("name", ["ctranslate2", "transformers"])
@pytest.mark.parametrize("model", ["models/mien", "~models/mien"])
def test_a_misspelt_folder_is_an_error_and_not_a_name_on_the_hub(name, model, tmp_path):
    (tmp_path / "models").mkdir()

    with pytest.raises(InputError, match="mien is not a folder"):
        outputs_of(make_adapter(name, model=model), make_job(["text"], tmp_path))


def test_only_a_name_that_cannot_be_a_path_goes_to_the_hub(tmp_path):
    assert local_folder("google-t5/t5-small", tmp_path) is None
    assert all(local_folder(name, tmp_path) for name in ("./models/a", "../a", "~/a", "/a", "a/b/c"))


def test_a_converted_model_given_to_transformers_points_to_its_adapter(tmp_path):
    (tmp_path / "model.bin").touch()

    with pytest.raises(InputError, match='adapter = "ctranslate2"'):
        make_adapter("transformers", model=".").identity(tmp_path)


def test_a_librarys_warning_is_not_shown(recwarn):
    with library_faults("loading"):
        warnings.warn("cannot tokenize 駅", stacklevel=1)

    assert list(recwarn) == []


def test_reading_definitions_loads_no_model_library():
    script = (
        "import sys, mteval.adapters.ctranslate2, mteval.adapters.transformers\n"
        "import mteval.toefl.reader\n"
        "print({'ctranslate2', 'httpx', 'torch', 'transformers'} & sys.modules.keys())"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_templates_of_local_models_are_valid(tmp_path):
    definitions = {path: tomllib.loads(path.read_text("utf-8")) for path in TEMPLATES.glob("*.toml")}
    local = [
        path for path, keys in definitions.items() if keys.get("adapter") in ("ctranslate2", "transformers")
    ]

    plans = [load_system(path).adapter.plan(make_job(["text"], tmp_path)) for path in local]

    assert len(plans) == 5
