"""95% intervals of rates. One person's images are alike, so it is the subjects that count, not the images."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from corrface.evaluation.metrics import Rate
from corrface.stacks import Array

_EACH_TAIL = 0.025


def rate_interval(hits: Array, tries: Array, further_variance: float = 0) -> tuple[float, float]:
    """The interval of ``sum(hits) / sum(tries)`` for other subjects like these, from each one's totals.

    Errors may all lie with a few people, and a sample may hold none of them. So each end is that of the Bayesian
    bootstrap with one more subject, who is always wrong or always right (Gaffke's bound), by a beta distribution of
    the same mean and variance. With one probe a subject this is the Clopper-Pearson interval.
    """
    from scipy.special import betaincinv

    def lower_end(hits: Array) -> float:
        hits, weights = np.append(hits, 0), np.append(tries, tries.mean())
        mean = hits.sum() / weights.sum()
        if mean < 1e-12:
            return 0.0
        variance = np.sum((hits - mean * weights) ** 2) / weights.sum() ** 2 * len(hits) / (len(hits) + 1)
        strength = max(mean * (1 - mean) / (variance + further_variance) - 1, 1e-3)
        return float(betaincinv(mean * strength, (1 - mean) * strength, _EACH_TAIL))

    return lower_end(hits), 1 - lower_end(tries - hits)


@dataclass
class Tally:
    """One rate over the repeats of a run, by subject."""

    values: list[float] = field(default_factory=list)
    hits: Counter[str] = field(default_factory=Counter)
    tries: Counter[str] = field(default_factory=Counter)

    def add(self, rate: Rate, subjects: Array, paths: Array) -> Tally:
        self.values.append(rate.value)
        counted = rate.tries > 0
        # A rate that concerns one person, such as the reference's misses, is about that person's photographs.
        owners = subjects if (subjects[counted] != subjects[counted][0]).any() else paths
        names, owner = np.unique(owners[counted], return_inverse=True)
        for total, amounts in ((self.hits, rate.hits), (self.tries, rate.tries)):
            total.update(dict(zip(names.tolist(), np.bincount(owner, amounts[counted]).tolist(), strict=True)))
        return self

    def interval(self) -> tuple[float, float]:
        """It allows for other subjects, and for other training sets as far as the repeats show them to matter."""
        hits, tries = (np.array([total[name] for name in self.tries]) for total in (self.hits, self.tries))
        mean, repeats = sum(self.values) / len(self.values), len(self.values)
        low, high = rate_interval(hits, tries, float(np.var(self.values, ddof=1)) / repeats if repeats > 1 else 0)
        return min(low, mean), max(high, mean)
