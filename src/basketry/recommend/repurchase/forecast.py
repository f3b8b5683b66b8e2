"""Learning the chance of a repurchase from a shop's own earlier windows, and checking it on the last one."""

from datetime import date
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from basketry._util.display import counted
from basketry._util.resources import Resources
from basketry.data.purchases import Purchases
from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.threads import in_threads, spans
from basketry.errors import InputError
from basketry.recommend.repurchase.snapshot import Snapshot

#: The data must hold a window to see habits in, one to learn from, and one to check on.
_FEWEST_WINDOWS = 3
#: A large shop learns from a sample of its latest few windows, and a small one from as many as give it so many rows.
_USUAL_WINDOWS, _MOST_WINDOWS, _ROWS_PER_WINDOW = 3, 12, 60_000
#: The peak for one row of a window's sample: its features, and their copies while both models are fitted.
_ROW_BYTES = 8000
_ROWS_PER_STEP = 1 << 14
#: scikit-learn's `C`, for features of unit variance.
_INVERSE_PENALTY = 0.05


class LastWindow(NamedTuple):
    """How a model that had not seen the data's last window did on it, over all that each customer had bought before."""

    start: date
    end: date
    pairs: int  # of a customer and an item
    mean_chance: float
    share_bought: float
    average_precision: float | None  # None if nothing was bought again
    commonest_average_precision: float | None  # of ranking by the customer's count of the item, and then by the latest


class _Sample(NamedTuple):
    features: Array
    outcomes: Array


class Forecaster:
    """A logistic regression on the latest windows of some purchases."""

    def __init__(self, purchases: Purchases, days: int, resources: Resources) -> None:
        self._purchases, self._days, self._n_threads = purchases, days, resources.n_threads
        self._n_rows = int(min(_ROWS_PER_WINDOW, resources.max_bytes // _ROW_BYTES))
        n_days = purchases.last_day - int(purchases.days.min()) + 1
        if n_days < _FEWEST_WINDOWS * days:
            advice = f" Try days={n_days // _FEWEST_WINDOWS}." if n_days >= _FEWEST_WINDOWS else ""
            raise InputError(
                f"The customers' purchases cover {counted(n_days, 'day')}, and days={days} needs at least "
                f"{_FEWEST_WINDOWS * days:,}: a window to see habits in, one to learn from and one to check on.{advice}"
            )
        samples = self._samples(min(_MOST_WINDOWS, n_days // days - 1))
        earlier_model, self._model = in_threads(_fit, [samples[1:], samples], self._n_threads)
        self.last_window = self._check(earlier_model)

    def now(self) -> Snapshot:
        return self._snapshot(0)

    def chances(self, snapshot: Snapshot, histories: Array) -> Array:
        return self._predict(self._model, snapshot, histories)

    def _snapshot(self, n_windows_back: int) -> Snapshot:
        return Snapshot(self._purchases, self._purchases.last_day - n_windows_back * self._days, self._days)

    def _samples(self, n_windows: int) -> list[_Sample]:
        """One for each window, latest first, until those before the last have enough rows."""
        generator, samples = np.random.default_rng(0), list[_Sample]()
        for back in range(1, n_windows + 1):
            if sum(len(sample.outcomes) for sample in samples[1:]) >= _USUAL_WINDOWS * self._n_rows:
                break
            snapshot = self._snapshot(back)
            histories = snapshot.begun
            if len(histories) > self._n_rows:
                histories = np.sort(generator.choice(histories, self._n_rows, replace=False))
            samples.append(_Sample(snapshot.features(histories), snapshot.outcomes(histories)))
        return samples

    def _check(self, model: Any) -> LastWindow:
        snapshot = self._snapshot(1)
        histories = snapshot.begun
        chances, outcomes = self._predict(model, snapshot, histories), snapshot.outcomes(histories)
        last_days = self._purchases.days[snapshot.last_visits(histories)] - self._purchases.first_day
        commonest = snapshot.counts[histories] + last_days / self._purchases.n_days
        ours, theirs = (
            float(average_precision_score(outcomes, scores)) if outcomes.any() else None
            for scores in (chances, commonest)
        )
        start, end = (np.datetime64(day, "D").item() for day in (snapshot.day + 1, self._purchases.last_day))
        return LastWindow(start, end, len(histories), float(chances.mean()), float(outcomes.mean()), ours, theirs)

    def _predict(self, model: Any, snapshot: Snapshot, histories: Array) -> Array:
        def predict(span: tuple[int, int]) -> Array:
            return model.predict_proba(snapshot.features(histories[slice(*span)]))[:, 1].astype(float)

        if not len(histories):
            return np.empty(0)
        first, *others = spans(len(histories), int(np.clip(self._n_rows // self._n_threads, 1, _ROWS_PER_STEP)))
        # The first step goes alone, since it fills the snapshot's caches.
        return np.concatenate([predict(first), *in_threads(predict, others, self._n_threads)])


def _fit(samples: list[_Sample]) -> Any:
    """One typical row that was bought and one that was not are added, so that no shop's chances are all 0 or 1."""
    typical = np.tile(samples[0].features.mean(axis=0), (2, 1))
    features = np.concatenate([*(sample.features for sample in samples), typical], dtype=float)
    outcomes = np.concatenate([*(sample.outcomes for sample in samples), [False, True]])
    regression = LogisticRegression(C=_INVERSE_PENALTY, solver="newton-cholesky")
    return make_pipeline(StandardScaler(copy=False), regression).fit(features, outcomes)
