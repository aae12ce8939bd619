"""How each figure is shown, in the docs and in a terminal."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from string import Formatter
from typing import Any

from benchmarks.harness.result import Result

_DISTANCE = " ({distance:.3f})"
# A header, and then a cell's parts. A part is left out if the row lacks its figure.
COLUMNS = {
    "accuracy": ("Accuracy", "{accuracy:.1f}", " ± {accuracy_spread:.1f}", _DISTANCE),
    "micro_f1": ("Micro-F1", "{micro_f1:.1f}"),
    "macro_f1": ("Macro-F1", "{macro_f1:.1f}", " ± {macro_f1_spread:.1f}"),
    "answers": ("Texts answered", "{answers:.1%}"),
    "broken": ("Broken", "{broken:.1%}"),
    "work": ("Work", "{work:.1%}"),
    "error": ("Wrong", "{error:.2%}"),
    "called": ("Called", "{called:.1%}", " ± {called_spread:.1%}"),
    "proxy_share": ("Called for the proxy", "{proxy_share:.0%}"),
    "max_error": ("Max error", "{max_error:g}"),
    "unanswered": ("Unanswered", "{unanswered:,}"),
    "gzip_megabytes": ("MB of gzip", "{gzip_megabytes:,.0f}"),
    "false_alarms": ("False alarms", "{false_alarms:.1%}"),
    "bound": ("Bound", "{bound:.2%}"),
    "megabytes": ("MB of JSON", "{megabytes:,.0f}"),
    "mb_per_second": ("MB/s", "{mb_per_second:.1f}"),
    "over_datatrove": ("Over datatrove", "{over_datatrove:.1f}x"),
    "auroc": ("AUROC", "{auroc:.3f}"),
    "strange_answers": ("Out of scope, answered", "{strange_answers:.1%}"),
    "refusals": ("503s", "{refusals:,}"),
    "mean_drop": ("Mean max drop", "{mean_drop:.2f}"),
    "typos": ("With typos", "{typos:.1f}", " ± {typos_spread:.1f}"),
    "confidence": ("Confidence", "{confidence:.1f}", " ± {confidence_spread:.1f}"),
    "mse": ("Mean squared error", "{mse:.2f}", _DISTANCE),
    "r2": ("R²", "{r2:.3f}"),
    "correlation": ("Correlation", "{correlation:.3f}"),
    "gap": ("Gap", "{gap:+.1f}", " ± {gap_error:.1f}"),
    "words_read": ("Words read", "{words_read:.0f}"),
    "share_read": ("Read", "{share_read:.0%}"),
    "first_words": ("First words", "{first_words:.1f}"),
    "random_words": ("Random words", "{random_words:.1f}"),
    "texts_per_second": ("Texts/s", "{texts_per_second:speed}", " ± {speed_spread:.0%}"),
    "speed_up": ("Speed-up", "{speed_up:.1f}x"),
    "over_fasttext": ("Over fastText", "{over_fasttext:.2f}x"),
    "on_two_threads": ("On two threads", "{on_two_threads:,.0f}"),
    "small_ms": ("50,000, ms", "{small_ms:,.2f}"),
    "large_ms": ("500,000, ms", "{large_ms:,.2f}", "stopped at {stopped_at} s"),
    "growth": ("Growth", "{growth:.0f}x"),
    "over_stock": ("Over stock", "{over_stock:.1f}x"),
    "over_plain": ("Over plain", "{over_plain:.1f}x"),
    "paper_accuracy": ("Paper", "{paper_accuracy:.1f}", " ({paper_speed_up:g}x)"),
    "p50_ms": ("p50, ms", "{p50_ms:.3g}"),
    "p99_ms": ("p99, ms", "{p99_ms:.3g}"),
    "size_mb": ("Size, MB", "{size_mb:.3g}"),
    "seconds": ("Seconds", "{seconds:time}", " ({least_seconds:time} to {most_seconds:time})"),
    "cpu_seconds": ("CPU seconds", "{cpu_seconds:time}"),
    "peak_mb": ("Peak memory, MB", "{peak_mb:,.0f}"),
    "start_seconds": ("Start, s", "{start_seconds:.2f}"),
    "precision": ("Precision", "{precision:.1%}"),
    "recall": ("Recall", "{recall:.1%}"),
    "auc": ("AUC", "{auc:.3f}", " ± {auc_spread:.3f}"),
    "vocab_3": ("Vocab@-3%", "{vocab_3:,.0f}", " (authors: about {paper_vocab_3:,})"),
    "vocab_5": ("Vocab@-5%", "{vocab_5:,.0f}", " (authors: about {paper_vocab_5:,})"),
    "requests": ("Requests", "{requests:,}"),
    "failures": ("Lost or wrong", "{failures:,}"),
    "requests_per_second": ("Requests/s", "{requests_per_second:,.0f}"),
    "memory_mb": ("Memory, MB", "{memory_mb[0]:.0f} to {memory_mb[5]:.0f}"),
    "bytes": ("Bytes", "{bytes:,.0f}"),
    "gzip_bytes": ("In gzip", "{gzip_bytes:,.0f}"),
    "same_answer": ("Same answer", "{same_answer:,}"),
}


class _Figures(Formatter):
    def format_field(self, value: Any, format_spec: str) -> Any:
        if format_spec == "speed":
            return f"{value:,.{int(value < 100)}f}"
        if format_spec == "time":
            return f"{value:,.{1 + (value < 5)}f}"
        return super().format_field(value, format_spec)


def cell(column: str, figures: Mapping[str, Any]) -> str:
    text = ""
    for part in COLUMNS[column][1:]:
        with suppress(KeyError):
            text += _Figures().format(part, **figures)
    return text


def every_figure(result: Result) -> str:
    shown = [key for key in COLUMNS if any(key in each for each in result.rows.values())]
    rows = [[name, *(cell(key, each) for key in shown)] for name, each in result.rows.items()]
    header = [result.title, *(COLUMNS[key][0] for key in shown)]
    return f"{markdown(header, rows)}\n\n{caption(result)}"


def caption(*results: Result) -> str:
    """Those that differ only in their commits share a sentence."""
    commits: dict[str, dict[str, None]] = {}
    for each in results:
        seeds = f"seed{'s' * (len(each.seeds) > 1)} {', '.join(map(str, each.seeds))}"
        start = f"{each.part.capitalize()} data; {seeds}; {each.processor}; measured at"
        commits.setdefault(start, {})[each.commit] = None
    return ". ".join(
        f"{start} commit{'s' * (len(own) > 1)} {', '.join(own)}" for start, own in commits.items()
    )


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        first, *rest = zip(cells, widths, strict=True)
        padded = [first[0].ljust(first[1]), *(text.rjust(width) for text, width in rest)]
        return f"| {' | '.join(padded)} |"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(map(line, [header, rule, *rows]))
