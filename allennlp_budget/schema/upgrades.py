"""Each released format, turned into today's as it is read. Nothing else knows the older ones."""

from collections.abc import Collection

from allennlp_budget.schema.export_format import FRONTIER
from allennlp_budget.schema.frontier_format import packed
from allennlp_budget.schema.rows import Row


def upgraded_archive_header(version: int, header: Row | None, namespaces: Collection[str]) -> Row:
    if version == 1:
        task = "regression" if "target_labels" in namespaces else "classification"
        return {"task": task, "word_rules": 1}
    return header or {}


def upgraded_word_list_header(header: Row) -> Row:
    return header | {"word_rules": 1} if header["format_version"] == 1 else header


def upgraded_export(manifest: Row, files: dict[str, bytes]) -> tuple[Row, dict[str, bytes]]:
    if manifest["format_version"] > 1:
        return manifest, files
    frontier = {FRONTIER: packed(_frontier_from_1(manifest))} if manifest["auto"] else {}
    return _manifest_from_1(manifest), files | frontier


def _frontier_from_1(old: Row) -> Row:
    """Its one policy, which was not certified."""
    stages, steps = {}, []
    for step in old["auto"]:
        budget = step["budget"]
        kind = "linear" if budget is None else "network"
        name = kind if budget is None else f"{kind}@{budget:g}"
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
