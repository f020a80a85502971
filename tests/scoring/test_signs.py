"""The paired test, against SciPy's exact ones."""

import itertools

import numpy
import pytest
from scipy import stats

from structbench.scoring.stats.signs import Sampled, difference_p, drop_p


def runs(changes):
    changes = numpy.array(changes, dtype=float)
    ones, zeros = numpy.ones_like(changes), numpy.zeros_like(changes)
    return Sampled(zeros, ones, zeros), Sampled(changes, ones, zeros)


@pytest.mark.parametrize("size", [1, 0.01])
@pytest.mark.parametrize(("worse", "better"), [(1, 0), (4, 0), (0, 5), (3, 3), (8, 1), (30, 2), (100, 130), (200, 0)])
def test_changes_of_one_size_get_the_binomial_test(worse, better, size):
    pair = runs([-size] * worse + [size] * better + [0] * 7)
    for test, alternative in ((drop_p, "greater"), (difference_p, "two-sided")):
        expected = stats.binomtest(worse, worse + better, alternative=alternative).pvalue
        assert test(*pair) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(12))
def test_over_every_choice_of_signs_the_level_holds(seed):
    rng = numpy.random.default_rng(seed)
    sizes = [rng.random(12), rng.random(12) ** 4, rng.choice([0.1, 0.2, 1], 12)][seed % 3]
    p_values = drop_p(*runs(sizes * list(itertools.product((-1, 1), repeat=12))))
    assert p_values.min() == 2**-12
    assert all((p_values <= level).mean() <= level for level in (0.04, 0.025, 0.01, 0.001))


def test_an_outlier_does_not_hide_a_drop():
    changes = [-1] + [-0.1] * 12 + [0.1] * 2
    exact = stats.permutation_test(
        [changes], numpy.sum, permutation_type="samples", alternative="less", n_resamples=2**15
    )
    assert drop_p(*runs(changes)) == pytest.approx(exact.pvalue)
