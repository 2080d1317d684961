"""MAPIE's adaptive conformal inference, and two predictors of online-conformal. Each predicts a score's threshold."""

import attrs
import numpy as np
import pandas as pd
from mapie.regression import TimeSeriesRegressor
from online_conformal.ogd import ScaleFreeOGD
from online_conformal.saocp import SAOCP
from sklearn.dummy import DummyRegressor

from arena import Learner

GAME, ROW = "regression(low=0, high=1, loss=pinball(0.9))", np.zeros((1, 1))


@attrs.define(slots=False)
class ACI(Learner):
    """It was calibrated on scores of up to 0.5. An infinite interval is played as 2, which covers every score."""

    gamma: float

    def start(self, game, rng):
        x, y = np.zeros((100, 1)), np.linspace(0, 0.5, 100)
        zero = DummyRegressor(strategy="constant", constant=0).fit(x, y)
        self.model = TimeSeriesRegressor(zero, method="aci", cv="prefit").fit(x, y)

    def predict(self, x):
        _, ends = self.model.predict(ROW, confidence_level=0.9, allow_infinite_bounds=True)
        return min(ends[0, 1, 0], 2.0)

    def update(self, x, y):
        self.model.adapt_conformal_inference(ROW, np.array([y]), gamma=self.gamma, confidence_level=0.9)


@attrs.define(slots=False)
class Radius(Learner):
    kind: type

    def start(self, game, rng):
        self.model = self.kind(None, None, max_scale=1.0, coverage=0.9)

    def predict(self, x):
        return float(self.model.predict(1)[1])

    def update(self, x, y):
        self.model.update(pd.Series([y]), pd.Series([0.0]), 1)


def miscoverage(transcript):
    return abs(np.cumsum((transcript.y > transcript.predictions) - 0.1))


COVERAGE = {"game": GAME, "claim": "miscoverage <= (0.9 + gamma)/gamma", "measures": [miscoverage]}
SEARCHES = {
    "ACI, gamma=0.2": {"learner": ACI(0.2), **COVERAGE},
    "ACI, gamma=0.05": {"learner": ACI(0.05), "rounds": 300, "examples": 20, **COVERAGE},
    "ScaleFreeOGD": {"game": GAME, "learner": Radius(ScaleFreeOGD), "claim": "2.5*sqrt(t)"},
    "SAOCP": {"game": GAME, "learner": Radius(SAOCP), "claim": "2.5*sqrt(t)"},
}
