"""Each released format, turned into today's as it is read.

Only an archive's weights need torch for that, and `components/models/upgrades.py` has them.
"""

from collections.abc import Collection

from allennlp_budget.schema.export_format import FRONTIER
from allennlp_budget.schema.frontier_format import packed, unpacked
from allennlp_budget.schema.rows import Row

Files = dict[str, bytes]


def upgraded_archive_header(version: int, header: Row | None, namespaces: Collection[str]) -> Row:
    if version == 1:
        task = "regression" if "target_labels" in namespaces else "classification"
        return {"task": task, "word_rules": 1}
    return header or {}


def upgraded_word_list_header(header: Row) -> Row:
    return header | {"word_rules": 1} if header["format_version"] == 1 else header


def upgraded_export(manifest: Row, files: Files) -> tuple[Row, Files]:
    """Give an export's manifest and files as the latest format has them."""
    version = manifest["format_version"]
    if version == 1:
        frontier = {FRONTIER: packed(_frontier_from_1(manifest))} if manifest["auto"] else {}
        manifest, files = _manifest_from_1(manifest), files | frontier
    return _export_from_2(manifest, files) if version <= 2 else (manifest, files)


def frontier_from_2(data: bytes) -> bytes:
    """A student's stages were a kind of their own."""
    frontier = unpacked(data)
    for stage in frontier["stages"].values():
        if stage["type"] == "small":
            stage["type"] = "network"
    return packed(frontier)


def _export_from_2(old: Row, files: Files) -> tuple[Row, Files]:
    """Its files were named by their place in the model, and a join held the weights."""
    join = old.get("join")
    weights, transformer, prefixes = [1.0], None, {}
    roles = ["word_network"]
    if old["network"]["type"] == "pieces":
        roles, transformer = ["transformer"], old["network"]
        prefixes = {"network": "transformer", "small-": "", "small.": "network."}
    elif join and join["encoder"]:
        roles, weights = ["linear", "word_network", "transformer"], join["encoder"]["weights"]
        transformer = join["encoder"]["network"] | {"is_frozen": True}
        prefixes = {"encoder": "transformer"}
    elif join:
        roles, weights = ["linear", "word_network"], join["weights"]

    def renamed(name: str) -> str:
        prefix = next(filter(name.startswith, prefixes), "")
        return prefixes.get(prefix, "") + name.removeprefix(prefix)

    files = {renamed(name): data for name, data in files.items()}
    if FRONTIER in files:
        files[FRONTIER] = frontier_from_2(files[FRONTIER])
    added = {"transformer": transformer, "weights": dict(zip(roles, weights, strict=True))}
    return old | added, files


def _frontier_from_1(old: Row) -> Row:
    """Its one policy, which was not certified."""
    stages, steps = {}, []
    for step in old["auto"]:
        budget = step["budget"]
        kind = "linear" if budget is None else "network"
        name = kind if budget is None else f"{kind}@{budget:g}"
        kind = "transformer" if budget is not None and old.get("pieces") else kind
        stages[name] = {"type": kind, "budget": budget}
        steps.append(step | {"stage": name})
    policies, nothing = [{"steps": steps, "max_drop": 0, "cost": 0}], {"tallies": [], "texts": 0}
    return {"stages": stages, "policies": policies, "dials": None, "max_drop": 0, **nothing}


def _manifest_from_1(old: Row) -> Row:
    outputs, pieces, vocabulary = old["outputs"], old.get("pieces"), old["vocabulary"]
    task: Row = {"type": "classification", "labels": outputs["names"]}
    if outputs["mean"] is not None:
        task = {"type": "regression", "targets": outputs["names"], **outputs}
    return old | {
        "word_rules": 1,
        "task": task | {"pairs": bool(pieces) and pieces["sides"] > 1},  # type: ignore[index]
        "network": {"type": "pieces", **pieces} if pieces else {"type": "words"},
        "defaults": {
            "budget": old["budget"]["fraction"],
            "max_words": old["budget"]["max_words"],
            "vocab_size": vocabulary["vocab_size"],
            "selector": old["selector"],
            **old["cutting"],
        },
    }
