"""Regression with fixed effects and instruments: one estimator, and each package's view of it.

A package's formula becomes a `Specification`, whose rows and columns make a `Stage`: a
least-squares problem with the effects taken out. `Errors` turn a stage into covariances.
`PanelFit` holds all of these, and `packages/` has a subclass for each R package.
"""
