"""A certified frontier, by Pareto Testing (Laufer-Goldshtein et al., 2022).

A third of the validation texts choose: they fit the policies, and put them in order. The others
then test them in that order, and choose nothing.
"""
