"""Exact mathematics that the methods share.

`reading` turns traced code into `reals`, and `formulas` turns a claim or a certificate's text into them. Their `terms`
are simplified by `algebra`, and `solver` hands what is left to z3. `regions` decides signs for all t and T.
"""
