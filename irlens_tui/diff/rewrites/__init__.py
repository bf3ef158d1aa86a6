"""A diff as its rewrites: a model repeats its layers, so a pass repeats its edits.

`sites` splits the changes into connected edits, `wiring` says which of them are the same rewrite,
`variation` says how those still differ, and `grouping` puts the three together. `wording` names the result,
and `excerpts` chooses the lines that stand for it. These look only at changed statements.
`places` then reads the whole graph, for the module of each site and for what the pass `missed`.
"""
