"""What a transformers model says next: a whole reply, or its choice among a few tokens."""

from collections.abc import Sequence
from typing import Any

from mteval.engines.extras import import_extra, library_faults
from mteval.engines.transformer_models import TransformerModel, quiet_library


def generate(
    model: TransformerModel, inputs: Sequence[Sequence[int]], limit: int, **options: Any
) -> list[list[int] | None]:
    """Each reply's tokens before its end token, or None if it has not ended within `limit` tokens.

    The model's own generation settings hold, except that it never samples.
    """
    ends = _end_tokens(model)
    # Marian and BART force an end token at the limit, which would pass a cut-off reply as finished.
    output, width = _run(model, inputs, max_new_tokens=limit, forced_eos_token_id=None, **options)
    replies = output[:, width if model.is_chat else 1 :].tolist()
    stops = [next((at for at, token in enumerate(reply) if token in ends), None) for reply in replies]
    return [None if stop is None else reply[:stop] for reply, stop in zip(replies, stops, strict=True)]


def first_token_logits(model: TransformerModel, inputs: Sequence[Sequence[int]]) -> Any:
    """The model's raw scores for the first token of each reply: a tensor of (inputs, vocabulary)."""
    output, _ = _run(
        model, inputs, max_new_tokens=1, num_beams=1, output_logits=True, return_dict_in_generate=True
    )
    return output.logits[0]


def _run(model: TransformerModel, inputs: Sequence[Sequence[int]], **options: Any) -> tuple[Any, int]:
    """The result of `generate`, and the width to which the inputs were padded."""
    fixed = {
        "do_sample": False,
        "num_return_sequences": 1,
        "return_dict_in_generate": False,
        "max_time": None,
    }
    tokens = {"eos_token_id": _end_tokens(model), "pad_token_id": model.tokenizer.pad_token_id}
    torch = import_extra("torch", "transformers")
    with library_faults(f"{model.name} could not run"), quiet_library(), torch.inference_mode():
        batch = model.tensors(inputs)
        return model.network.generate(**batch, **fixed | tokens | options), batch["input_ids"].shape[1]


def _end_tokens(model: TransformerModel) -> list[int]:
    ends = model.network.generation_config.eos_token_id
    if ends is None:
        return [model.tokenizer.eos_token_id]
    return [ends] if isinstance(ends, int) else list(ends)
