"""The accuracy-vocabulary curve and its metrics (Chen et al. 2019, section 2.3)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class VocabularyCurve:
    """Accuracy at each size of a grid, and with the full vocabulary. Accuracies are in [0, 1].

    Both metrics depend on the grid, so compare curves only on the same one.
    """

    accuracy_at: Mapping[int, float]
    full_size: int
    full_accuracy: float

    def points(self) -> list[tuple[int, float]]:
        """The curve, which ends at the full vocabulary. Larger sizes would only repeat that."""
        below = [point for point in self.accuracy_at.items() if point[0] < self.full_size]
        return [*sorted(below), (self.full_size, self.full_accuracy)]

    def auc(self) -> float:
        """Eq. 2: the area under accuracy against log(size), over the full accuracy's area."""
        points = self.points()
        if not self.full_accuracy:
            return 0.0
        if len(points) == 1:
            return 1.0
        area = sum(
            (low + high) / 2 * math.log(larger / smaller)
            for (smaller, low), (larger, high) in pairwise(points)
        )
        return area / (self.full_accuracy * math.log(self.full_size / points[0][0]))

    def vocab_at(self, points_lost: float) -> int:
        """Vocab@-X%: the smallest size whose accuracy is within X points of the full one's."""
        least = self.full_accuracy - points_lost / 100 - 1e-9  # 0.9 - 0.03 is just above 0.87.
        return next(size for size, accuracy in self.points() if accuracy >= least)
