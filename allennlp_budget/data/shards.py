"""A corpus that comes as many files of rows, in a folder that may be nested."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from allennlp_budget.data.column_names import parts_named_in
from allennlp_budget.data.compression import compression_of, inner_suffix, opened
from allennlp_budget.data.formats import JSON_SUFFIXES, TABLE_SUFFIXES
from allennlp_budget.data.layout import Layout, Table
from allennlp_budget.data.notes import Notes, Numbered, NumberInShard
from allennlp_budget.data.unpacking import contents, is_parquet, reading
from allennlp_budget.errors import InputError, shown

_SUFFIXES = {*JSON_SUFFIXES, *TABLE_SUFFIXES, ".parquet", ".xlsx"}
# Hugging Face's datasets writes these beside its shards.
_DESCRIPTIONS = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}


@dataclass(frozen=True)
class Shards:
    folder: Path
    files: list[Path]
    others: list[Path]
    """The folder's other files, which are not read."""

    @classmethod
    def in_folder(cls, folder: Path) -> "Shards":
        found = cls(folder, [], [])
        for path in _files_under(folder, set()):
            with reading(str(path)):
                (found.files if _is_shard(path, folder) else found.others).append(path)
        return found

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def of_part(self, part: str, name: str) -> "Shards":
        """Keep the shards of one set, such as "train". Several sets must never be read as one."""
        sets = {path: parts_named_in(self.name_of(path)) for path in self.files}
        parts = sorted(set().union(*sets.values()))
        if part:
            if not (files := [path for path in self.files if sets[path] & parts_named_in(part)]):
                raise InputError(f"{name}: it holds nothing named {shown(part)}")
            return replace(self, files=files)
        if parts and len(set(map(frozenset, sets.values()))) > 1:
            raise InputError(
                f"{name}: it holds several sets, {shown(list(map(self.name_of, self.files)))}; "
                f"name one, as in '{name}!{'train' if 'train' in parts else parts[0]}'"
            )
        return self

    def remarks(self) -> list[str]:
        return [
            f"files that are no shards left out: {len(self.others):,}, such as {self.name_of(path)}"
            for path in self.others[:1]
        ]


def joined(shards: Shards, open_shard: Callable[[Path, str], Layout], name: str) -> Layout:
    """Give all the shards' rows as one layout, so that their columns are chosen once."""

    def layouts() -> Iterator[tuple[str, Layout]]:
        for path in shards.files:
            layout = open_shard(path, f"{name}/{shards.name_of(path)}")
            if not layout.is_empty:
                yield shards.name_of(path), layout

    first_name, first = next(layouts(), ("", None))
    if first is None:
        raise InputError(f"{name}: its files hold no texts")

    def records(notes: Notes) -> Numbered:
        for shard, layout in layouts():
            if isinstance(layout, Table) != isinstance(first, Table) or not _share_names(
                layout, first
            ):
                raise InputError(
                    f"{name}: it holds several sets, since {shard} is laid out otherwise than "
                    f"{first_name}; name one"
                )
            for number, row in layout.records(notes.of_shard(shard)):
                yield NumberInShard(number, shard), row

    title = f"{len(shards.files):,} shards of {first.format}"
    return replace(first, format=title, records=records, text_blocks=None, remarks=shards.remarks())


def _share_names(one: Layout, other: Layout) -> bool:
    """Say whether two headers have the same columns, in any order."""
    names = [set(each.names) for each in (one, other) if isinstance(each, Table) and each.names]
    return len(names) < 2 or names[0] == names[1]


def _files_under(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """A name that starts with "_" is a job's own file, as for Spark. Links are followed once."""
    visited.add(folder.resolve())
    for path in contents(folder):
        if path.name.startswith("_") or path.name in _DESCRIPTIONS:
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _files_under(path, visited)


def _is_shard(path: Path, folder: Path) -> bool:
    """Any other file could be one text, of the class that its folder names."""
    suffix = inner_suffix(path)
    if suffix in _SUFFIXES:
        return True
    if compression_of(path) and (suffix != ".txt" or path.parent == folder):
        return True
    with opened(path) as file:
        start = file.read(2**12)
    return is_parquet(path) or (start.startswith(b'{"') and (suffix != ".txt" or b'}\n{"' in start))


def holds_texts(shards: Shards) -> bool:
    """Say whether the folder's data is its other files, and any table only describes them."""
    has_class_folders = any(path.parent != shards.folder for path in shards.others)
    are_on_top = all(path.parent == shards.folder for path in shards.files)
    return not shards.files or (
        has_class_folders and (are_on_top or len(shards.others) > len(shards.files))
    )
