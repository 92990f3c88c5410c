"""A real llama.cpp server on loopback, with the small chat model written as GGUF."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import mteval
from mteval.metrics.settings import JudgeSettings, MetricSettings
from tests.adapters.contract import make_adapter, make_job, outputs_of
from tests.models.conftest import CHAT

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH")

PROMPT = "What is the capital of {source}? Answer in one word."


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    reason = 'the test\'s libraries are not installed: pip install ".[test-server]"'
    gguf, hub, safetensors, _ = (
        pytest.importorskip(name, reason=reason)
        for name in ("gguf", "huggingface_hub", "safetensors", "torch")
    )
    config, tokenizer, chat = (
        json.loads(Path(hub.hf_hub_download(CHAT, f"{name}.json")).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    path = tmp_path_factory.mktemp("llama") / "model.gguf"
    writer = gguf.GGUFWriter(path, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, tokenizer, chat["chat_template"], config["eos_token_id"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    with safetensors.safe_open(hub.hf_hub_download(CHAT, "model.safetensors"), "pt") as weights:
        for name in weights.keys():  # noqa: SIM118
            tensor = weights.get_tensor(name)
            if "q_proj" in name or "k_proj" in name:
                # transformers rotates the two halves of a head against each other, and llama.cpp neighbours.
                tensor = tensor.unflatten(0, (-1, 2, head // 2)).transpose(1, 2).flatten(0, 2)
            array = (tensor.half() if tensor.ndim == 2 else tensor.float()).numpy()
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    yield path
    path.unlink()


def describe_network(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer, tokenizer, template, end):
    vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
    tokens, normal, control = sorted(vocabulary, key=vocabulary.get), 1, 3
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([control if token in special else normal for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_eos_token_id(end)
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


@contextmanager
def listening(model):
    """Its address as soon as it takes connections, which is before it has loaded the model."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    command = ["llama-server", "--model", model, "--host", host, "--port", str(port)]
    command += ["--ctx-size", "1024", "--parallel", "1", "--threads", "1"]
    log = model.with_name("log")
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 60
            while not accepts(host, port):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.01)
            yield f"http://{host}:{port}/v1"
        finally:
            server.kill()


def accepts(host, port):
    with suppress(ConnectionRefusedError), socket.create_connection((host, port)):
        return True
    return False


@pytest.fixture(scope="module")
def base_url(model):
    with listening(model) as url:
        yield url


def translate(url, sources, **settings):
    adapter = make_adapter("openai", model="any", base_url=url, **{"max_tokens": 30} | settings)
    return list(adapter.translate(make_job(sources, None, pair="en-de")))


def test_a_server_that_is_still_loading_is_waited_for_and_then_answers(model, caplog):
    with listening(model) as url:
        [batch] = translate(url, ["France"], prompt=PROMPT, retries=0, patience=0.001)

    assert "Paris" in batch.outputs[0]
    assert len(batch.latencies) == 1
    if not batch.usage.get("retries"):
        pytest.skip("the model loaded before the first request")
    assert "is loading its model" in caplog.text


def test_a_cut_off_reply_fails_and_its_tokens_are_counted(base_url):
    [batch] = translate(base_url, ["The old house by the river is small."], max_tokens=2)

    assert "cut off" in batch.outputs[0].reason
    assert batch.usage["output_tokens"] == 2
    assert batch.usage["input_tokens"] > 20


def test_an_input_beyond_the_servers_context_fails_alone(base_url, tmp_path):
    adapter = make_adapter("openai", model="any", base_url=base_url, prompt=PROMPT, max_tokens=30)

    long, short = outputs_of(adapter, make_job(["France " * 2000, "France"], tmp_path, pair="en-de"))

    assert "context size" in long.reason
    assert "Paris" in short


def test_a_judge_too_small_for_the_task_has_each_segment_judged_or_counted(base_url):
    judge = JudgeSettings(model="any", base_url=base_url, extra={"max_tokens": 20}, concurrency=1)
    lines, sources = ["Good morning.", ""], ["Guten Morgen.", "Danke."]

    result = mteval.compare(lines, lines, None, "de-en", sources, metrics=MetricSettings(judge=judge))

    unjudged = [s for note in result.grounds.notes if note.kind == "gate.unreviewed" for s in note.segments]
    assert unjudged in ([], ["1"])
    assert (result.verdict, result.metrics["judge"].delta) == ("pass", 0)
