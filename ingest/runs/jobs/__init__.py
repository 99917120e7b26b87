"""The log of a CI job: its steps, and what made one of them fail.

`reader` finds the failed steps by the marks that `services` lists, while `scanning` streams the log.
`ranking` scores a failed step's lines by their `line_features`, and `aftermath` knows those that only follow.
"""
