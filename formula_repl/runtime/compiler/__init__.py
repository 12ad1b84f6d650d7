"""Turns a syntax tree into nested Python closures, once, so that running it looks nothing over.

A rule takes a node and gives its `Code`: a function from an environment to a `Held`, which also
sets `evaluator.visible`. Compiling never fails; a mistake is reported when its code runs.

Where a rule has a quick route, that answers the ordinary case or declines. Only the vector route
behind it warns, fails or makes NA.
"""
