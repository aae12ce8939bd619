import json

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import load_archive
from allennlp.modules import TokenEmbedder

from allennlp_budget.components.modules.group_lasso import GroupLassoRegularizer
from allennlp_budget.components.modules.vvd import VvdEmbedding, VvdKlRegularizer, kl_divergence
from allennlp_budget.errors import InputError
from tests.commands import allennlp
from tests.corpus import SIGNAL_WORDS, planted, write_lines

ROWS = torch.arange(5).unsqueeze(0)  # Padding, the unknown word, then a, b and c.


def embedder(kind="vvd", **keys):
    torch.manual_seed(0)
    vocab = Vocabulary(tokens_to_add={"tokens": ["a", "b", "c"]})
    built = TokenEmbedder.from_params(
        Params({"type": kind, "embedding_dim": 2, **keys}), vocab=vocab
    )
    if kind == "vvd":
        built.log_alpha.data = torch.tensor([-9.0, -9.0, 4.0, -1.0, 2.0])
    return built


def kept(module):
    return module.eval()(ROWS)[0].any(1).tolist()


def test_the_kl_term_matches_the_check_values():
    log_alpha = torch.tensor([-3.0, 0.0, 3.0])
    assert kl_divergence(log_alpha).tolist() == pytest.approx([2.11559, 0.43124, 0.02542], abs=1e-5)
    assert VvdKlRegularizer(0.1)(log_alpha).item() == pytest.approx(0.257225, abs=1e-5)
    assert kl_divergence(torch.tensor([-1e4, 1e4])).isfinite().all()


def test_training_draws_each_row_once_from_a_gaussian_around_it():
    count, log_alphas = 40_000, torch.tensor([-1.0, 2.0])
    many = TokenEmbedder.from_params(
        Params({"type": "vvd", "embedding_dim": 2}),
        vocab=Vocabulary(tokens_to_add={"tokens": list(map(str, range(2 * count)))}),
    )
    torch.manual_seed(0)
    many.weight.data.uniform_(1, 2)
    many.log_alpha.data[2:] = log_alphas.repeat_interleave(count)
    rows = torch.arange(2, 2 + 2 * count)
    first, again = many(rows.repeat(2)).chunk(2)
    assert torch.equal(first, again)
    assert not torch.equal(first, many(rows))
    for ratios, alpha in zip((first / many.weight[rows]).chunk(2), log_alphas.exp(), strict=True):
        assert torch.allclose(ratios[:, 0], ratios[:, 1], atol=1e-5)  # One draw for a word.
        # Four standard errors.
        assert ratios.mean().item() == pytest.approx(1, abs=4 * (alpha.item() / count) ** 0.5)
        assert ratios.var().item() == pytest.approx(alpha.item(), rel=4 * (2 / count) ** 0.5)
    module = embedder()
    module(torch.tensor([3])).sum().backward()
    assert (module.log_alpha.grad != 0).tolist() == [False, False, False, True, False]


def test_at_test_time_a_word_is_its_mean_or_zero():
    module = embedder().eval()
    assert torch.equal(module(ROWS)[0], module.weight)
    assert kept(embedder(threshold=3))[2:] == [False, True, True]
    assert kept(embedder(vocab_size=1)) == [False, False, False, True, False]
    assert kept(embedder(vocab_size=2, threshold=0))[2:] == [False, True, False]
    assert all(kept(embedder(vocab_size=10**30)))


def test_the_cut_follows_loaded_weights():
    module = embedder(vocab_size=1).eval()
    module(ROWS)
    module.load_state_dict(module.state_dict() | {"log_alpha": torch.tensor([0.0, 0, 0, 1, 1])})
    assert module(ROWS)[0].any(1).tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("size", [0, -1, 0.5])
def test_a_bad_size_is_named(size):
    with pytest.raises(InputError, match=f"vocab_size must be a whole number .* not {size}"):
        embedder(vocab_size=size)


def test_it_can_start_from_pretrained_vectors(tmp_path):
    (tmp_path / "vectors.txt").write_text("b 3 4\nc 1 1\n")
    module = embedder(pretrained_file=str(tmp_path / "vectors.txt")).eval()
    assert module(ROWS)[0, 3].tolist() == [3, 4]


def test_group_lasso_penalises_and_ranks_by_row_length():
    module = embedder("group_lasso", vocab_size=2)
    module.weight.data = torch.tensor([[0.0, 0], [0, 9], [3, 4], [1, 0], [0, -2]])
    penalty = GroupLassoRegularizer(0.5)(module.weight)
    penalty.backward()
    assert penalty.item() == 8.5
    assert module.weight.grad.isfinite().all()
    assert kept(module) == [False, False, True, False, True]


def test_the_stock_basic_classifier_learns_its_vocabulary_by_config_alone(tmp_path):
    config = {
        "dataset_reader": {"type": "text_classification_json", "tokenizer": {"type": "whitespace"}},
        "train_data_path": write_lines(tmp_path / "train.jsonl", planted(400, seed=0)),
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": {
                "token_embedders": {"tokens": {"type": "vvd", "embedding_dim": 8}}
            },
            "seq2vec_encoder": {"type": "boe", "embedding_dim": 8},
            "regularizer": {"regexes": [["log_alpha", {"type": "vvd_kl", "weight": 1e-3}]]},
        },
        "data_loader": {"batch_size": 16, "shuffle": True},
        "trainer": {"num_epochs": 8, "optimizer": {"type": "adam", "lr": 0.03}},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    allennlp("train", tmp_path / "config.json", "-s", tmp_path / "run")

    cut = {"model.text_field_embedder.token_embedders.tokens.vocab_size": 14}
    model = load_archive(tmp_path / "run" / "model.tar.gz", overrides=cut).model
    rows = model._text_field_embedder.token_embedder_tokens.kept_rows().nonzero().flatten()
    assert len(rows) == 14
    assert {model.vocab.get_token_from_index(row) for row in rows.tolist()} > SIGNAL_WORDS
    test = write_lines(tmp_path / "test.jsonl", planted(50, seed=1))
    flags = "-o", cut, "--output-file", tmp_path / "metrics.json"
    allennlp("evaluate", tmp_path / "run" / "model.tar.gz", test, *flags)
    assert json.loads((tmp_path / "metrics.json").read_text())["accuracy"] == 1


@pytest.mark.parametrize(("by_length", "order"), [(False, [0, 1, 2]), (True, [1, 0, 2])])
def test_by_length_a_long_vector_outranks_a_short_one_that_bears_less_noise(by_length, order):
    embedding = VvdEmbedding(embedding_dim=2, num_embeddings=3, by_length=by_length)
    embedding.weight.data = torch.tensor([[0.1, 0], [3, 4], [0, 0]])
    embedding.log_alpha.data = torch.tensor([-2.0, -1, 0])
    assert embedding.importance().argsort(descending=True).tolist() == order
