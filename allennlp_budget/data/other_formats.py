"""Formats that we know and do not read. Taken as lines or a table, they would give nonsense."""

from pathlib import Path

from allennlp_budget.data.compression import inner_suffix
from allennlp_budget.errors import InputError

READ = "CSV, TSV, xlsx, Parquet, JSON, fastText's lines, or a folder of text files for each class"

_BINARY = {
    "an old Excel workbook": ".xls .xlsb",
    "an OpenDocument sheet": ".ods",
    "a document": ".doc .docx .odt .pdf",
    "an Arrow file": ".arrow .feather",
    "a pickle": ".pkl .pickle",
    "a database": ".db .sqlite .sqlite3",
    "spaCy's binary format": ".spacy",
}
_TEXT = {
    "YAML": ".yml .yaml",
    "XML": ".xml .sgm .sgml",
    "HTML": ".html .htm",
    "ARFF": ".arff",
    "CoNLL": ".conll .conllu .iob",
    "SQL": ".sql",
}


def check_is_read(path: Path, wants_label: bool, name: str) -> None:
    """Where no label is needed, any text has lines to classify."""
    suffix = inner_suffix(path)
    for kind, suffixes in (_BINARY | _TEXT if wants_label else _BINARY).items():
        if suffix in suffixes.split():
            raise InputError(f"{name}: this is {kind}, which we do not read; save it as {READ}")
