"""Every horizon, by a quadratic potential that is found in floating point and checked exactly.

`following` traces two rounds into a `recurrence`, and `conditions` decides whether some weights prove its claim.
`finding` looks for the weights, and nothing that it does is trusted.
"""
