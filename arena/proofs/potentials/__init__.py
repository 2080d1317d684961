"""Proves a claim for every horizon from a potential, or a lemma of every step, by induction on the traced round.

`models` and `duties` turn the trace into terms, and `induction` lists what must be shown of them. `search` finds a
proof of each obligation from the `rules`, guided by `samples`, and nothing that it does is trusted: `certificates`
checks the result again, with only the `rules` and the exact algebra.
"""
