"""The stored formats, and the seams for new stages."""

import json

import msgspec
import numpy as np
import pytest

from allennlp_budget import InputError, load
from allennlp_budget.inference.cascade import Step
from allennlp_budget.inference.exported import load_engine, save_engine
from allennlp_budget.inference.folder import arrays_in, file_of, listed, read_folder, write_folder
from allennlp_budget.inference.frontier import frontier_schema
from allennlp_budget.inference.stages.stage import Output, Stage
from allennlp_budget.schema.archive_format import ArchiveHeader
from allennlp_budget.schema.export_format import FRONTIER, Manifest
from allennlp_budget.schema.formats import Tagged
from allennlp_budget.schema.frontier_format import packed, unpacked
from allennlp_budget.schema.word_list_format import WordListHeader
from tests.manual import ROOT
from tests.policies import frontier_with


def schemas():
    """`python -m tests.inference.test_formats` writes these to docs/formats.schema.json."""
    kinds = {
        "manifest.json": Manifest,
        "frontier.json.gz": frontier_schema(),
        "header_tags.txt": ArchiveHeader,
        "a word list's first line": WordListHeader,
    }
    own, parts = msgspec.json.schema_components(kinds.values())
    [generic] = [name for name in parts if name.startswith("StoredFrontier")]
    whole = {"anyOf": [{"title": name} | each for name, each in zip(kinds, own, strict=True)]}
    parts[generic]["title"] = "StoredFrontier"
    return json.loads(json.dumps(whole | {"$defs": parts}).replace(generic, "StoredFrontier"))


def test_the_published_schema_is_the_one_that_is_read_and_written():
    assert schemas() == json.loads((ROOT / "docs/formats.schema.json").read_bytes())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"task": {"type": "ranking"}}, r"'ranking' - at `\$.task.type`"),
        ({"stages": {"linear": {"type": "oracle"}}}, r"'oracle' - at `\$.stages"),
        ({"word_rules": 99}, r"\$.word_rules"),
        ({"defaults": {"budget": 1}}, "missing required field `max_words`"),
        ({"stages": {}}, 'it lacks "linear"'),
        ({"join": {"weights": [1], "encoder": None}}, "the join's weights do not fit"),
        ({"format_version": 1}, 'it lacks "auto"'),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused_by_name(export_path, tmp_path, change, message):
    manifest, files = read_folder(export_path)
    files[FRONTIER] = packed(unpacked(files[FRONTIER]) | change)
    manifest |= {"files": msgspec.to_builtins(listed(files))}
    write_folder(tmp_path / "copy", manifest | change, files)
    with pytest.raises(InputError, match=f"copy: .*{message}"):
        load(tmp_path / "copy")


@pytest.mark.parametrize(
    ("file", "name", "spoil"),
    [
        ("linear.npz", "weights", lambda each: each[:-1]),
        ("linear.npz", "weights", lambda each: each.ravel()),
        ("linear.npz", "bias", lambda each: each.repeat(9)),
        ("linear.npz", "key_steps", lambda each: -each),
        ("linear.npz", "key_steps", lambda each: each.repeat(2)),
        ("linear.npz", "masses", lambda each: each[:-1]),
        ("rankings.npz", "scores_0", lambda each: each[:-1]),
        ("rankings.npz", "vocabulary_places", lambda each: each[:5]),
    ],
)
def test_tables_that_do_not_fit_are_refused_though_their_checksums_hold(
    export_path, tmp_path, file, name, spoil
):
    manifest, files = read_folder(export_path)
    arrays = arrays_in(files[file])
    files[file] = file_of(arrays | {name: spoil(arrays[name])})
    write_folder(tmp_path / "copy", manifest | {"files": msgspec.to_builtins(listed(files))}, files)
    with pytest.raises(InputError, match="copy: it is damaged"):
        load(tmp_path / "copy")


def test_a_new_kind_of_stage_needs_no_change_elsewhere(export_path, tmp_path, monkeypatch):
    monkeypatch.setattr(Stage, "kinds", dict(Stage.kinds))

    class StoredLength(Tagged, tag="length"):
        most: int

    class LengthStage(Stage, stored_as=StoredLength):
        """Is sure of the first label for a short text."""

        name = "length"

        def __init__(self, most):
            self.most = most

        def run(self, batch, fragmenter, states=None):
            return Output(np.outer(batch.word_ids.lengths <= self.most, [9, 0]).astype("f"))

        def costs(self, batch, output):
            return np.zeros(len(batch))

        def stored(self):
            return StoredLength(self.most)

        @classmethod
        def load(cls, stored, parts):
            return cls(stored.most)

    engine = load_engine(export_path)
    linear = engine.frontier.stages["linear"]
    engine.frontier = frontier_with(Step(LengthStage(2), [1], 1), Step(linear, [0, 1]))
    save_engine(
        tmp_path / "out", engine, {"network.onnx": (export_path / "network.onnx").read_bytes()}, {}
    )
    short, long = load(tmp_path / "out").predict(["w1 w2", "superb w1 w2"], "auto")
    assert (short.stage, short.label) == ("length", engine.task.names[0])
    assert (long.stage, long.label) == ("linear", "pos")


if __name__ == "__main__":
    (ROOT / "docs/formats.schema.json").write_text(json.dumps(schemas(), indent=1) + "\n")
