"""What an audit will check, which is settled before play. One game after another can follow the same plan."""

import functools
import math
import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..forms import Part, is_own
from ..kernels.inputs import is_builtin
from ..rules import Game, Guarantee
from .assumptions import wants_transcript
from .claims import Claim, claim_of
from .guarantees import reads_the_play, unmet
from .ledger import shift_for

CLAIM = "claim"  # the name of a guarantee that the user states
NO_BOUND = Guarantee("regret", math.inf, claimed=True)


class Plan:
    """It holds nothing of a game that was played."""

    def __init__(self, game: Game, guarantees: Sequence[Guarantee], false_alarm: float, certify: bool) -> None:
        if not 0 < false_alarm < 1:
            raise InputError(f"the false-alarm rate must lie between 0 and 1, not {false_alarm}")
        self.game, self.guarantees, self.false_alarm, self.certify = game, [*guarantees], false_alarm, certify
        self.failed = {each: unmet(each, game) for each in guarantees}
        self.claims = {each: claim_of(each, game) for each, failed in self.failed.items() if not failed}

        claims = list(self.claims.values())
        self.headline = headline = claims[0] if claims else None
        self.drawn = self._as_drawn(headline) if game.draws and headline else None
        self.regret = next((claim for claim in claims if claim.gives_the_regret), None) or Claim(NO_BOUND, game)
        # A quick audit spares the oracle, and the headline's figure stands in for the regret.
        if headline and not (certify or self.regret.is_streamed or self.regret in claims):
            self.regret = headline
        has_a_curve = headline and headline.is_on_the_regret and not headline.varies_with_u
        self.plotted = headline if headline and has_a_curve else self.regret

        followed = dict.fromkeys(filter(None, [*claims, self.regret, self.drawn]))
        self.shift = shift_for(game, [claim.against for claim in followed])
        self.streamed = [claim for claim in followed if claim.is_streamed]
        self.runs_functions = game.regret.needs_weights or any(map(reads_the_play, self.claims))
        self.needs_transcript = len(self.streamed) < len(followed) or (certify and any(map(wants_transcript, claims)))
        # A user's code might answer otherwise if it were asked again.
        asks_a_user = is_own(game.regret) or any(each.rests_on_own_parts or each.bound.functions for each in followed)
        self.can_serve_again = not asks_a_user

    def _as_drawn(self, headline: Claim) -> Claim | None:
        """The drawn loss exceeds its mean by more than the margin with probability at most δ (Azuma-Hoeffding)."""
        theorem = headline.guarantee
        if headline.known is None or theorem.name == CLAIM or not headline.is_streamed:
            return None
        margin = self.game.action_spread * math.sqrt(self.game.rounds * math.log(1 / self.false_alarm) / 2)
        statement = "the same for the experts drawn, plus (high - low) √(T ln(1/δ)/2), with probability 1 - δ"
        name, bound = f"{theorem.name}, as drawn", headline.known + margin
        drawn = Guarantee(name, bound, statement=statement, against=theorem.against, hypotheses=theorem.hypotheses)
        return Claim(drawn, self.game)


_last: Plan | None = None


def plan_for(game: Game, guarantees: Sequence[Guarantee], false_alarm: float, certify: bool) -> Plan:
    """Each game's fresh learner states its guarantees. If they are the last game's in every field, so is the plan."""
    global _last
    plan = _last
    if not (
        plan
        and plan.can_serve_again
        and plan.game is game
        and (plan.false_alarm, plan.certify) == (false_alarm, certify)
        and _are_same(plan.guarantees, guarantees)
    ):
        plan = _last = Plan(game, guarantees, false_alarm, certify)
    return plan


def _are_same(these: Collection[Any], those: Collection[Any]) -> bool:
    """A user's object is the same only as itself, whatever its `==` says."""
    if len(these) != len(those):
        return False
    for this, that in zip(these, those, strict=True):
        if this is that:
            continue
        if (kind := type(this)) is not type(that):
            return False
        if kind in (float, int, str):
            is_same = this == that and (this or str(this) == str(that))  # 1/0.0 is not 1/-0.0
        elif kind is dict:
            is_same = [*this] == [*that] and _are_same(this.values(), that.values())
        elif kind is np.ndarray:
            is_same = this.dtype == that.dtype == float and this.shape == that.shape
            is_same = is_same and this.tobytes() == that.tobytes()
        else:
            is_same = (fields := _fields_of(kind)) and _are_same(fields(this), fields(that))  # type: ignore[arg-type]
        if not is_same:
            return False
    return True


@functools.lru_cache(maxsize=256)
def _fields_of(kind: type) -> Callable[[object], tuple[object, ...]] | None:
    """For the package's own classes that are nothing but their fields."""
    fields = vars(kind).get("__attrs_attrs__")
    if fields is not None and issubclass(kind, Guarantee | Part) and is_builtin(kind):
        # Two more names make the answer a tuple, however few the fields are.
        return operator.attrgetter("__class__", "__module__", *(field.name for field in fields))
    return None
