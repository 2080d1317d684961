"""The worst case over all real moves at one horizon, for a smooth learner with a small state.

`reduction` puts the traced round in the normal form of `algebra`, and finds the state that matters.
`backward` tabulates a value function, and certifies it by `bounding`, in the arithmetic of `intervals`.
"""
