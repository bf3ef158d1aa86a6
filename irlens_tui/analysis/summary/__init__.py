"""Why one run differs from another: the cause, the change and the effect.

`programs` follows the steps of both runs. `causes` (with `sources` and `inputs`), `changes` and `effects`
make the rows of their sections, and `summary` puts those together.
"""
