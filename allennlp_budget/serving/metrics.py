"""What `GET /metrics` tells Prometheus."""

from collections import Counter
from collections.abc import Callable, Sequence

from allennlp_budget.schema.rows import Row

_SECONDS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10
_FIXED = "fixed_budget"


class Metrics:
    def __init__(self, stages: Sequence[str], queue: Callable[[], float]) -> None:
        import prometheus_client as prometheus

        self._prometheus, self._registry = prometheus, prometheus.CollectorRegistry()
        ours: dict = {"namespace": "allennlp_budget", "registry": self._registry}  # type: ignore[type-arg]
        self._requests = prometheus.Counter("requests", "Calls of /classify.", ["status"], **ours)
        self._seconds = prometheus.Histogram(
            "request_seconds", "From a request to its answer.", buckets=_SECONDS, **ours
        )
        self._texts = prometheus.Counter("texts", "By the stage that answered.", ["stage"], **ours)
        self._abstentions = prometheus.Counter("abstentions", "Texts given no label.", **ours)
        self._drop = prometheus.Gauge("max_drop", "The latest under --under-load.", **ours)
        prometheus.Gauge("queue", "Requests in hand.", **ours).set_function(queue)
        for stage in _FIXED, *stages:  # A series that starts at 0 shows its first rise.
            self._texts.labels(stage)

    def note_request(self, status: int, seconds: float) -> None:
        self._requests.labels(status).inc()
        if status == 200:
            self._seconds.observe(seconds)

    def note_answers(self, outputs: Sequence[Row]) -> None:
        for stage, count in Counter(each.get("stage", _FIXED) for each in outputs).items():
            self._texts.labels(stage).inc(count)
        self._abstentions.inc(
            sum(e.get("label", e.get("labels", "")) in (None, []) for e in outputs)
        )
        if outputs and "max_drop" in outputs[0]:
            self._drop.set(outputs[0]["max_drop"])

    def page(self) -> tuple[bytes, str]:
        """And its media type."""
        text = self._prometheus.generate_latest(self._registry)
        return text, "text/plain; version=0.0.4; charset=utf-8"
