"""Learners whose steps are linear, in every dimension at once. Only the inner products of their vectors matter.

`following` plays such a learner on symbolic `vectors`. At one horizon that gives one of the `traces`, whose worst case
is one of the semidefinite `programs`. The package `quadratic` builds on the same parts, for every horizon.
"""
