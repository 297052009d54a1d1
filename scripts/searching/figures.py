"""Figures with their 95% confidence intervals."""

from collections.abc import Sequence

import numpy as np
from scipy import stats


def share(successes: int, trials: int) -> str:
    """Wilson's interval."""
    low, high = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return f"{successes / trials:.0%} ({low:.0%} to {high:.0%})"


def mean(values: Sequence[float]) -> str:
    return _bootstrapped(np.mean, [values], ".0f")


def ratio(first: Sequence[float], second: Sequence[float]) -> str:
    """The ratio of the means of paired values."""
    return _bootstrapped(lambda a, b, axis: np.mean(a, axis) / np.mean(b, axis), [first, second], ".2f")


def _bootstrapped(statistic, samples: Sequence[Sequence[float]], form: str) -> str:
    low, high = stats.bootstrap(
        samples, statistic, paired=True, method="percentile", rng=0
    ).confidence_interval
    return f"{statistic(*samples, axis=-1):{form}} ({low:{form}} to {high:{form}})"
