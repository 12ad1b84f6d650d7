"""Functions of the car package."""

PACKAGE = "car"
ATTACHES = ("carData",)
