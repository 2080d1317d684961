"""Verdicts on games: formulas, running totals, and the checks of guarantees."""

from .auditor import FALSE_ALARM, Auditor, Curve, Findings, nearest
from .by_sides import nearness
from .checks import one_round
from .claims import Claim, claim_of, penalty_factor
from .expectation import MeanTest, Pooled, judge_expectation
from .guarantees import bound_on, class_of, formula_of, is_on_the_regret, known_bound, origin_of, reads_the_play, unmet
from .ledger import Hindsight
from .plan import CLAIM
from .verdicts import Audit, Sample, Verdict, worst
