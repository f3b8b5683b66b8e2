"""The design effect, against the coverage that it promises."""

import numpy as np
import pytest

from basketry._util.statistics import design_effect


@pytest.mark.parametrize("n_customers", [8, 200])
def test_intervals_cover_the_mean_when_customers_differ(n_customers):
    generator, covered, plainly_covered = np.random.default_rng(0), [], []
    for _ in range(600):
        customers = np.repeat(np.arange(n_customers), generator.geometric(0.05, n_customers))
        hits = generator.random(len(customers)) < generator.beta(2, 3, n_customers)[customers]
        miss, margin = abs(hits.mean() - 0.4), 1.96 * hits.std() / np.sqrt(len(hits))
        covered.append(miss <= margin * np.sqrt(design_effect(hits, customers)))
        plainly_covered.append(miss <= margin)
    assert 0.93 <= np.mean(covered) <= 0.99
    assert np.mean(plainly_covered) < 0.75


def test_a_weight_stands_for_so_many_observations():
    generator = np.random.default_rng(0)
    customers, weights = generator.integers(-1, 9, 60), generator.integers(1, 9, 60)
    values = customers + generator.random(60)
    repeated = design_effect(np.repeat(values, weights), np.repeat(customers, weights))
    assert design_effect(values, customers, weights) == pytest.approx(repeated)


def test_strangers_are_independent_and_one_customer_is_one_observation():
    values = np.arange(50) % 2
    assert design_effect(values, None) == design_effect(values, np.full(50, -1)) == 1
    assert design_effect(values, np.zeros(50, int)) == 50
