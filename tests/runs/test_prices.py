import math

import numpy as np
import pytest

import arena
from arena import InputError

DATES = [f"2024-03-0{day}" for day in range(4, 9)]
PRICES = {"Date": DATES, "AAA": [100, 99, 98, 97, 96], "BBB": [20, 22, 24, 26, 30]}


@pytest.mark.parametrize("step", [1, -1])
def test_prices_give_the_wealth_of_covers_integral(step):
    table = {name: cells[::step] for name, cells in PRICES.items()}
    replayed = arena.replay("portfolio", table, learners="universal_portfolio", prices=True)
    moves = replayed.results[0].transcript
    assert moves.y.tolist() == [[99 / 100, 22 / 20], [98 / 99, 24 / 22], [97 / 98, 26 / 24], [96 / 97, 30 / 26]]
    assert math.exp(-moves.losses.sum()) == pytest.approx(1.21524, abs=1e-5)
    assert replayed.data.labels == tuple(DATES[1:])


@pytest.mark.parametrize("start", [[100, 20], [1.09, 0.85], [1.04, 0.96], [0.004, 3000], [1, 45]])
def test_prices_are_not_played_as_growth_factors(start):
    factors = np.exp(np.random.default_rng(0).normal(0, 0.002, (50, 2)))
    with pytest.raises(InputError, match="--prices"):
        arena.replay("portfolio", start * factors.cumprod(axis=0))
    assert arena.replay("portfolio", factors).game.rounds == 50


@pytest.mark.parametrize(
    ("game", "factors"),
    [
        ("portfolio", [[1, 2], [1, 0.5]] * 3),
        ("portfolio", [[2, 0.5]] * 5 + [[0.5, 2]] * 5),
        ("portfolio", [[1.0001, 1.02], [1.00011, 0.97], [1.00012, 1.01]]),
        ("portfolio(low=1, high=40)", [[20, 30], [21, 31], [22, 30]]),
    ],
)
def test_growth_factors_are_played_as_they_are(game, factors):
    assert arena.replay(game, factors).results[0].transcript.y.tolist() == factors


@pytest.mark.parametrize(
    ("game", "table", "prices", "message"),
    [
        ("portfolio", {"a": [2.5, -1.0], "b": [-99.99, 2.0]}, False, "row 1, column 'b': -99.99.*1 \\+ r/100"),
        ("portfolio", {"a": [10, None, 11], "b": [5, 6, 7]}, True, "row 2, column 'a': an empty cell is no price"),
        ("portfolio", {"a": [10, 0], "b": [5, 6]}, True, "row 2, column 'a': 0 is no price"),
        ("portfolio", {"a": [10], "b": [5]}, True, "a round needs two"),
        ("convex", PRICES, True, "such as portfolio"),
    ],
)
def test_a_refusal_names_the_cause(game, table, prices, message):
    with pytest.raises(InputError, match=message):
        arena.replay(game, table, prices=prices)
