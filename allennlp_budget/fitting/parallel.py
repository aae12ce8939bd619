"""Fitting labels on several threads, with results that do not depend on how many there are."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from allennlp_budget.cores import usable_cores

Result = TypeVar("Result")


def map_label_blocks(fit: Callable[[slice], Result], labels: int, width: int) -> list[Result]:
    """Call `fit` on each block of labels, on all the cores or on OMP_NUM_THREADS of them."""
    starts = range(0, labels, width)
    blocks = [slice(start, start + width) for start in starts]
    threads = int(os.environ.get("OMP_NUM_THREADS") or usable_cores())
    with _thread_pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(fit, blocks))


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the BLAS libraries only once, since that takes longer than a small fit."""
    return ThreadpoolController()
