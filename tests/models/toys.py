"""Tiny models in the layouts of OPUS-MT, NLLB and mBART, trained here to translate Japanese numerals.

They show that tags, end tokens and tokenizers are wired as those families need, and nothing about quality.
"""

import io
import json
import random
from importlib import import_module

import sentencepiece

WORDS = {
    "ja": ["一", "二", "三", "四", "五"],
    "en": ["one", "two", "three", "four", "five"],
    "de": ["eins", "zwei", "drei", "vier", "fünf"],
}
MBARTS = {25: "mbart.tokenization_mbart", 50: "mbart50.tokenization_mbart50"}
SIZE = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
    "max_position_embeddings": 64,
    "dropout": 0,
    "attention_dropout": 0,
    "encoder_layerdrop": 0,
    "decoder_layerdrop": 0,
    "init_std": 0.1,
}


def spell(numbers, language):
    return " ".join(WORDS[language][number] for number in numbers)


def write_pieces(path, *languages):
    """Writes a SentencePiece model in which each word is one piece, and returns the pieces."""
    words, model = [word for language in languages for word in WORDS[language]], io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(words * 9),
        model_writer=model,
        model_type="bpe",
        vocab_size=200,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [pieces.id_to_piece(index) for index in range(3, len(pieces))]


def train(network, tokenizer, encode, folder):
    """`encode(strings of numbers, language)` gives a batch with its labels."""
    import torch

    rng, steps = random.Random(0), 500
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    for _ in range(steps):
        batches = [
            encode([rng.sample(range(5), rng.randint(1, 3)) for _ in range(8)], to) for to in ("en", "de")
        ]
        sum(network(**batch).loss for batch in batches).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        # Marian starts decoding from a zero embedding, which transformers keeps in the padding's row.
        network.get_input_embeddings().weight.data[tokenizer.pad_token_id] = 0
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def labelled(tokenizer, strings, language, tag=""):
    sources, targets = [tag + spell(s, "ja") for s in strings], [spell(s, language) for s in strings]
    batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    return batch


def marian(folder):
    """A SentencePiece model for each side, one vocabulary, and a target tag at the start of the source."""
    import torch
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    pieces = write_pieces(folder / "source.spm", "ja") + write_pieces(folder / "target.spm", "en", "de")
    tokens = ["</s>", "<unk>", ">>en<<", ">>de<<", *dict.fromkeys(pieces), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    tokenizer = MarianTokenizer(*(str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")))
    pad = tokenizer.pad_token_id
    special = {
        "pad_token_id": pad,
        "decoder_start_token_id": pad,
        "eos_token_id": 0,
        "forced_eos_token_id": 0,
    }
    torch.manual_seed(0)
    network = MarianMTModel(MarianConfig(vocab_size=len(tokens), scale_embedding=True, **special, **SIZE))
    return train(
        network, tokenizer, lambda strings, to: labelled(tokenizer, strings, to, f">>{to}<< "), folder
    )


def nllb(folder):
    """One SentencePiece model, and a language's code at the start of each side."""
    import torch
    from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer

    pieces = write_pieces(folder / "sentencepiece.bpe.model", "ja", "en", "de")
    vocabulary = {token: index for index, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    cuts = [(piece[:at], piece[at:]) for piece in pieces for at in range(1, len(piece))]
    tokenizer = NllbTokenizer(vocabulary, [cut for cut in cuts if set(cut) <= vocabulary.keys()])
    torch.manual_seed(0)
    network = M2M100ForConditionalGeneration(M2M100Config(vocab_size=len(tokenizer), **SIZE))

    def encode(strings, to):
        tokenizer.src_lang, tokenizer.tgt_lang = "jpn_Jpan", {"en": "eng_Latn", "de": "deu_Latn"}[to]
        return labelled(tokenizer, strings, to)

    return train(network, tokenizer, encode, folder)


def mbart(folder, languages):
    """With 25 `languages`, a code ends each side and starts the decoder. With 50, it starts each side."""
    import torch
    from transformers import MBart50Tokenizer, MBartConfig, MBartForConditionalGeneration, MBartTokenizer

    pieces = write_pieces(folder / "sentencepiece.bpe.model", "ja", "en", "de")
    codes = import_module(f"transformers.models.{MBARTS[languages]}").FAIRSEQ_LANGUAGE_CODES
    vocabulary = [(token, -1.0) for token in ["<s>", "<pad>", "</s>", "<unk>", *pieces, *codes, "<mask>"]]
    tokenizer = {25: MBartTokenizer, 50: MBart50Tokenizer}[languages](vocabulary, bos_token="<s>")
    torch.manual_seed(0)
    published = {"decoder_start_token_id": 2, "scale_embedding": True, "normalize_before": True}
    config = MBartConfig(vocab_size=len(tokenizer), **published, **SIZE)

    def encode(strings, to):
        tokenizer.src_lang, tokenizer.tgt_lang = "ja_XX", {"en": "en_XX", "de": "de_DE"}[to]
        return labelled(tokenizer, strings, to)

    return train(MBartForConditionalGeneration(config), tokenizer, encode, folder)
