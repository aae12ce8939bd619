"""`--under-load`: the longer the queue, the cheaper the policy."""

from math import log

from msgspec.structs import replace

from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.settings import AUTO, Settings

# A wait below the first is no sign of load, and at the second the server gives up all that it may.
_SECONDS = 0.05, 0.3


class Bending:
    def __init__(self, engine: Engine, most_drop: float, max_queue: int) -> None:
        engine.cascade(Settings(max_drop=most_drop))  # Refuses a model that can promise nothing.
        assert engine.frontier is not None
        self._engine, self._frontier, self._most = engine, engine.frontier, most_drop
        self._half_full = max(1, max_queue // 2)

    @property
    def has_choice(self) -> bool:
        return self._frontier.within(self._most) is not self._frontier.within(0)

    def applies_to(self, settings: Settings) -> bool:
        """A request's own budget or promise is never touched."""
        is_free = settings.budget in (None, AUTO) and not settings.promise
        return is_free and self._frontier.holds_at(self._engine.dials, settings)

    def bent(self, settings: Settings, waited: float, others: int) -> Settings:
        """For a request that has waited so many seconds, while so many others are in hand.

        It has no memory, so it moves back as soon as the queue is gone.
        """
        calm, urgent = _SECONDS
        pressure = min(1, max(0, (waited - calm) / (urgent - calm), others / self._half_full))
        least = min(self._most, self._frontier.usual_drop) if settings.budget == AUTO else 0
        first, last = self._frontier.within(least), self._frontier.within(self._most)
        policies = [e for e in self._frontier.stored.policies if last.cost <= e.cost <= first.cost]
        # Costs span powers of ten, so each step of pressure saves the same factor.
        wanted = (1 - pressure) * log(first.cost + 1e-9) + pressure * log(last.cost + 1e-9)
        policy = min(policies, key=lambda each: abs(log(each.cost + 1e-9) - wanted))
        return replace(settings, budget=AUTO, max_drop=policy.max_drop)
