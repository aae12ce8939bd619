"""The stored formats."""

import json

import msgspec
import pytest

from allennlp_budget import InputError, load
from allennlp_budget.inference.folder import arrays_in, file_of, listed, read_folder, write_folder
from allennlp_budget.inference.stages.kinds import StoredStage
from allennlp_budget.schema.archive_format import ArchiveHeader
from allennlp_budget.schema.export_format import FRONTIER, Manifest
from allennlp_budget.schema.frontier_format import StoredFrontier, packed, unpacked
from allennlp_budget.schema.word_list_format import WordListHeader
from tests.manual import ROOT


def schemas():
    """`python -m tests.inference.test_formats` writes these to docs/formats.schema.json."""
    kinds = {
        "manifest.json": Manifest,
        "frontier.json.gz": StoredFrontier[StoredStage],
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
        ({"weights": {"transformer": 1}}, 'it lacks "transformer.onnx"'),
        ({"weights": {}}, "it is damaged"),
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


if __name__ == "__main__":
    (ROOT / "docs/formats.schema.json").write_text(json.dumps(schemas(), indent=1) + "\n")
