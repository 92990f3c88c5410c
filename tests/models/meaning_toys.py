"""Tiny models in the layouts of the default ones. They show the wiring, and nothing about quality."""

import random

WORDS = "one two three four five six seven eight not .".split()
POSITIONS = 48


def _tokenizer(folder):
    import transformers

    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, model_max_length=POSITIONS)
    tokenizer.save_pretrained(folder)
    return tokenizer


def _config(tokenizer, **more):
    import torch
    import transformers

    torch.manual_seed(0)
    return transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_attention_heads=4,
        intermediate_size=64,
        max_position_embeddings=POSITIONS,
        **more,
    )


def encoder(folder):
    """Random weights, by which equal words are still more alike than unequal ones."""
    import transformers

    config = _config(_tokenizer(folder), num_hidden_layers=3, initializer_range=0.1)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def classifier(folder):
    """Trained here to find a contradiction wherever the second text has `not`."""
    import torch
    import transformers

    tokenizer, rng = _tokenizer(folder), random.Random(0)
    labels = {0: "CONTRADICTION", 1: "ENTAILMENT"}
    network = transformers.BertForSequenceClassification(
        _config(tokenizer, num_hidden_layers=1, id2label=labels)
    )
    optimizer = torch.optim.Adam(network.parameters(), 0.003)

    def text(negated):
        words = rng.choices([*WORDS[:8], "."], k=rng.randint(1, 20)) + ["not"] * negated
        return " ".join(rng.sample(words, len(words)))

    for _ in range(150):
        negated = [n % 2 for n in range(16)]
        batch = tokenizer(
            [text(0) for _ in negated], list(map(text, negated)), padding=True, return_tensors="pt"
        )
        optimizer.zero_grad()
        network(**batch, labels=1 - torch.tensor(negated)).loss.backward()
        optimizer.step()
    network.save_pretrained(folder)
    return folder
