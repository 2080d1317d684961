import functools
import math

import numpy as np
import pytest
from scipy import special

from arena import kernels
from arena.kernels.choice import compiling


@kernels.kernel
def _each(values):
    out = np.empty((3, values.size))
    for k in range(values.size):
        out[0, k], out[1, k], out[2, k] = kernels.exp(values[k]), kernels.log(abs(values[k])), kernels.tanh(values[k])
    return out


def ulps(found, expected):
    return np.abs(found - expected) / np.spacing(np.abs(expected))


def every_size(rng, count=200_000):
    """Numbers of both signs, spread over every normal exponent."""
    return np.ldexp(rng.uniform(1, 2, count), rng.integers(-1022, 1023, count)) * rng.choice([-1, 1], count)


def test_exp_agrees_with_numpy_over_its_whole_range():
    rng = np.random.default_rng(0)
    x = np.concatenate([np.linspace(-708, 709, 400_001), every_size(rng)])
    found, inside = _each(x)[0], (x >= -708) & (x <= 709)
    assert ulps(found[inside], np.exp(x[inside])).max() <= 2
    assert (found[x < -708.8] == 0).all() and (found[x > 709.5] == math.inf).all()
    assert _each(np.array([0.0, -math.inf, math.inf]))[0].tolist() == [1.0, 0.0, math.inf]
    assert math.isnan(_each(np.array([math.nan]))[0, 0])


def test_log_agrees_with_numpy_over_its_whole_range():
    x = np.concatenate([np.abs(every_size(np.random.default_rng(0))), 1 + np.linspace(-0.5, 1, 100_000)])
    assert ulps(_each(x)[1], np.log(x)).max() <= 2
    assert _each(np.array([1.0, 0.0, 1e-310]))[1].tolist() == [0.0, -math.inf, -math.inf]


def test_tanh_agrees_with_numpy_over_its_whole_range():
    x = np.concatenate([every_size(np.random.default_rng(0)), np.linspace(-25, 25, 200_001), [math.inf, -math.inf]])
    assert np.abs(_each(x)[2] - np.tanh(x)).max() <= 4e-16


@functools.cache
def _from_compiled_code(function):
    return kernels.kernel(lambda *arguments: function(*arguments))


@pytest.fixture(params=[False, True], ids=["as Python", "compiled"])
def both_ways(request, monkeypatch):
    for name in ("dot", "smallest", "largest", "softmin", "norm", "power_map", "project_simplex", "draw"):
        if request.param:
            monkeypatch.setattr(kernels, name, _from_compiled_code(getattr(kernels, name)))
    with compiling(always=request.param):
        yield


@pytest.mark.parametrize("stride", [1, -3])
def test_passes_agree_with_numpy_at_every_length_and_stay_inside_the_array(stride, both_ways):
    rng = np.random.default_rng(0)
    for size in [*range(1, 43), 63]:
        a, b = (rng.normal(size=200)[::stride][:size] for _ in range(2))
        assert kernels.dot(a, b) == pytest.approx(a @ b, abs=1e-13)
        assert (kernels.smallest(a), kernels.largest(a)) == (a.min(), a.max())
        memory = np.zeros(210)
        out = memory[::stride][5 : 5 + size]
        assert kernels.softmin(a, 3.0, out) == pytest.approx(special.logsumexp(-3 * (a - a.min())), abs=1e-14)
        assert out == pytest.approx(special.softmax(-3 * a), rel=1e-13)
        assert np.count_nonzero(memory) == size


def test_arrays_of_different_sizes_are_refused(both_ways):
    with pytest.raises(ValueError, match="differ in size|not aligned"):
        kernels.dot(np.ones(3), np.ones(4))


@pytest.mark.parametrize(
    "rate, weights", [(0.0, [1 / 3, 1 / 3, 1 / 3, 0]), (math.inf, [0.5, 0.5, 0, 0]), (math.log(2), [0.4, 0.4, 0.2, 0])]
)
def test_softmin_at_the_ends_of_its_rates(rate, weights, both_ways):
    out = np.empty(4)
    kernels.softmin(np.array([1e9, 1e9, 1e9 + 1, math.inf]), rate, out)
    assert out == pytest.approx(weights)


def test_a_draw_never_falls_where_there_is_no_chance(both_ways):
    chances = np.array([0.0, 0.25, 0.0, 0.75 - 1e-12, 0.0])
    assert [kernels.draw(chances, left) for left in (0.0, 0.2, 0.3, 1 - 2**-53)] == [1, 1, 3, 3]


@pytest.mark.parametrize("p", [1.0, 2.0, 4.6, math.inf])
@pytest.mark.parametrize("always", [False, True], ids=["as Python", "compiled"])
def test_row_norms_agree_with_numpy_at_any_scale(p, always):
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=(9, 11)), rng.integers(-1, 2, (9, 11)), np.zeros(11), np.eye(11)[0]])
    with compiling(always):
        for scale in (1e-300, 1.0, 1e300):
            expected = scale * np.linalg.norm(rows, p, axis=1)
            assert kernels.row_norms(scale * rows, p) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize("shape", [(5, 11), (100, 11), (3, 600)])
def test_soft_minima_agree_with_scipy(both_ways, shape):
    rows, head_start = np.random.default_rng(0).normal(size=shape) * 100, np.arange(float(shape[1]))
    expected = -special.logsumexp(-0.3 * (rows + head_start), axis=1) / 0.3
    assert kernels.soft_minima(rows, head_start, 0.3) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
@pytest.mark.parametrize("p", [1.0, 1.5, 2.0, 50.0, math.inf])
def test_norms_neither_overflow_nor_underflow(p, scale, both_ways):
    for values in (np.array([3.0, -4.0, 1.0, 0.0]), np.array([2.0, -2.0, 0.0])):
        assert kernels.norm(scale * values, p) / scale == pytest.approx(np.linalg.norm(values, p), rel=1e-13)


def test_the_power_maps_of_conjugate_exponents_are_inverses():
    start, there, back = np.array([3.0, -4.0, 1.0]), np.empty(3), np.empty(3)
    kernels.power_map(start, 1.5, there)
    kernels.power_map(there, 3.0, back)
    assert back == pytest.approx(start, rel=1e-13)


@pytest.mark.parametrize(
    "point, nearest", [([0.5, 0.3, -1], [0.6, 0.4, 0]), ([1e9, 1e9, 0], [0.5, 0.5, 0]), ([-5, -5, -5], [1 / 3] * 3)]
)
def test_projection_on_the_simplex(point, nearest):
    out = np.empty(3)
    kernels.project_simplex(np.array(point, float), out)
    assert out == pytest.approx(nearest)
