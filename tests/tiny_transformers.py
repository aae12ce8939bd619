"""Tiny random Hugging Face models, made here so that no test needs a download."""

import string
from inspect import signature

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from tests.corpus import FILLER, SIGNAL_WORDS

WINDOW = 64
LABELS = {0: "POSITIVE", 1: "NEGATIVE"}  # Not in the order that a vocabulary would give them.
# Overrides for a test that never asks the student.
BRIEF_STUDENT = {"student_training.most_words": 1000, "student_training.min_batches_per_epoch": 1}
_SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def save_tiny(folder, kind="bert", head=False, padding_side="right", **more):
    folder.mkdir()
    tokenizer = _byte_level(kind) if kind in ("roberta", "gpt2") else _word_piece(folder)
    tokenizer.init_kwargs["padding_side"] = padding_side
    sizes = {"hidden_dim" if kind == "distilbert" else "intermediate_size": 32} | _SIZES
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        max_position_embeddings=WINDOW + 2 * (kind == "roberta"),
        initializer_range=0.3 if head else 0.02,  # So that answers depend on the text.
        **{"id2label": LABELS} | sizes | more,
    )
    auto = transformers.AutoModelForSequenceClassification if head else transformers.AutoModel
    torch.manual_seed(0)
    auto.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def original_probs(folder, *sides):
    """What the model says through transformers alone, one text at a time."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    rows = []
    for example in zip(*sides, strict=True):
        inputs = tokenizer(*example, return_tensors="pt", truncation=True, max_length=WINDOW)
        taken = {key: inputs[key] for key in inputs if key in signature(model.forward).parameters}
        rows.append(model(**taken).logits.softmax(1)[0].tolist())
    return rows


def _word_piece(folder):
    """Cased, and the rarer fillers take several pieces."""
    letters = [*string.ascii_letters, *string.digits]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters]
    pieces += [*(f"##{each}" for each in letters), *FILLER[:20], *sorted(SIGNAL_WORDS)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    return transformers.BertTokenizerFast(folder / "vocab.txt", do_lower_case=False)


def _byte_level(kind):
    tokenizer, specials = Tokenizer(models.BPE()), ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([" ".join([*FILLER[:20], *sorted(SIGNAL_WORDS)])], trainer)
    if kind == "gpt2":
        return transformers.GPT2TokenizerFast(tokenizer_object=tokenizer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return transformers.RobertaTokenizerFast(tokenizer_object=tokenizer)
