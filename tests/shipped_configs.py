"""The shipped configs, and overrides with which each trains in a moment."""

from allennlp.common import Params

from tests.commands import CONFIGS
from tests.corpus import planted, planted_pairs, write_lines
from tests.tiny_transformers import save_tiny

SHIPPED = sorted(CONFIGS.glob("*.jsonnet"))


def overrides_for(config, folder, odd_texts=()):
    """A few texts in the config's own format, and nothing that needs a download."""
    settings = Params.from_file(config).as_flat_dict()
    records = planted(8, seed=0) + [{"text": text, "label": "pos"} for text in odd_texts]
    path, overrides = folder / "data.txt", {}
    reader = settings.get("dataset_reader.base_reader.type")
    if reader == "sst_trees":
        leaves = [" ".join(f"(2 {w})" for w in r["text"].split() or ".") for r in records]
        path.write_text("".join(f"({n % 2 * 4} {each})\n" for n, each in enumerate(leaves)))
    elif reader == "beer_reviews":
        path.write_text("".join(f"1 0 0 1 0.{n}\t{r['text']}\n" for n, r in enumerate(records)))
    elif reader == "imdb_ratings":
        (path / "pos").mkdir(parents=True)
        for number, record in enumerate(records):
            (path / "pos" / f"{number}_{7 + number % 4}.txt").write_text(record["text"])
    elif "esim" in config.stem:
        odd = [
            {"premise": a, "hypothesis": b, "label": "pos"} for a in odd_texts for b in odd_texts
        ]
        write_lines(path, planted_pairs(8, seed=0) + odd)
    else:
        write_lines(path, records)
    if "vectors" in settings:
        (folder / "glove.txt").write_text("w0 1 2\nw1 2 1\n")
        overrides["model.encoder.hidden_size"] = overrides["model.integrator.hidden_size"] = 8
        overrides["model.maxout_dims"] = [8, 4]
        overrides["vectors"] = str(folder / "glove.txt")
    if "teacher.type" in settings:
        encoder = save_tiny(folder / "bert")
        overrides["model.frozen_encoder.model_name"] = overrides["vectors.model_name"] = encoder
    if "model.model_name" in settings:
        has_head = settings["model.type"] == "budget_fine_tuned"
        overrides["model.model_name"] = save_tiny(folder / "bert", head=has_head)
        overrides |= (
            {"model.labels": ["pos", "neg"], "labels_from_model": False} if has_head else {}
        )
    if "model.selectors.stop_words.type" in settings:
        overrides["model.selectors.stop_words.words"] = ["w0"]
    if "model.encoder.words_per_read" in settings:  # Or these texts would end before a jump.
        overrides["model.encoder.words_per_read"] = 5
    overrides["model.budgets"] = [0.5, 1]
    return overrides | {"train_data_path": str(path), "validation_data_path": str(path)}
