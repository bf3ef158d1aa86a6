"""Which module of the user's model each op is in.

`placement` gives the answer. It takes the scopes of the ops where the text has them. Otherwise `by_weights`
follows the data from the weights, which `repeats` names by their structure if nothing else does.
"""
