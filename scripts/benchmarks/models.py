"""The local-model adapters against their libraries' own batched calls, on t5-small and FLORES sentences.

Both sides load the model, tokenize, translate batches sorted by length, and decode. FLORES (CC BY-SA 4.0)
is found through MTEVAL_DATA.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import ctranslate2
import sentencepiece
import transformers

from mteval.adapters.base import Job
from mteval.adapters.ctranslate2 import CTranslate2Adapter
from mteval.adapters.transformers import TransformersAdapter
from mteval.corpus.corpus import Corpus, CorpusSettings, Segment
from mteval.corpus.languages import Pair
from mteval.io.text import read_lines

MODEL, PREFIX, BATCH, LIMIT = "google-t5/t5-small", "translate English to German: ", 16, 512


def with_transformers(folder, sources):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    inputs = tokenizer([PREFIX + source for source in sources])["input_ids"]
    order, outputs = sorted(range(len(inputs)), key=lambda n: -len(inputs[n])), {}
    for start in range(0, len(order), BATCH):
        positions = order[start : start + BATCH]
        batch = tokenizer.pad({"input_ids": [inputs[n] for n in positions]}, return_tensors="pt")
        texts = tokenizer.batch_decode(
            network.generate(**batch, max_new_tokens=LIMIT), skip_special_tokens=True
        )
        outputs.update(zip(positions, texts, strict=True))
    return [outputs[n] for n in range(len(sources))]


def with_ctranslate2(folder, sources):
    pieces = sentencepiece.SentencePieceProcessor(model_file=f"{folder}/spiece.model")
    inputs = [[*tokens, "</s>"] for tokens in pieces.encode([PREFIX + s for s in sources], out_type=str)]
    results = ctranslate2.Translator(folder).translate_batch(
        inputs, max_batch_size=BATCH, max_decoding_length=LIMIT
    )
    return [pieces.decode(result.hypotheses[0]) for result in results]


def through(kind):
    def translate(folder, sources):
        segments = tuple(Segment(str(n), source, ("-",)) for n, source in enumerate(sources))
        corpus = Corpus("flores", Pair("en", "de"), segments, Path(), CorpusSettings(pair="en-de"))
        adapter = kind(model=folder, prefix=PREFIX, batch_size=BATCH, max_output_tokens=LIMIT, device="cpu")
        batches = adapter.translate(Job(corpus, range(len(sources)), Path()))
        outputs = {position: output for batch in batches for position, output in batch.outputs.items()}
        return [outputs[n] for n in range(len(sources))]

    return translate


def race(name, library, adapter, folder, sources, options):
    """Turns alternate, and each side keeps its best."""
    clock, seconds, outputs = time.process_time if options.cpu_time else time.perf_counter, {}, {}
    for translate in [library, adapter] * options.turns:
        started = clock()
        outputs[translate] = translate(folder, sources)
        seconds.setdefault(translate, []).append(clock() - started)
    direct, ours = (len(sources) / min(seconds[side]) for side in (library, adapter))
    same = sum(a == b for a, b in zip(outputs[library], outputs[adapter], strict=True))
    print(
        f"{name:13} library {direct:.1f}, adapter {ours:.1f} segments a second ({ours / direct:.1%}); "
        f"{same} of {len(sources)} outputs identical"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=96)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    options = parser.parse_args()
    sources = read_lines(Path(os.environ["MTEVAL_DATA"]) / "flores-en-ja" / "source.txt")[: options.segments]
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        saved, converted = f"{scratch}/saved", f"{scratch}/converted"
        for kind in (transformers.AutoTokenizer, transformers.AutoModelForSeq2SeqLM):
            kind.from_pretrained(MODEL).save_pretrained(saved)
        ctranslate2.converters.TransformersConverter(MODEL, copy_files=["spiece.model"]).convert(converted)
        race("transformers", with_transformers, through(TransformersAdapter), saved, sources, options)
        race("ctranslate2", with_ctranslate2, through(CTranslate2Adapter), converted, sources, options)


if __name__ == "__main__":
    main()
