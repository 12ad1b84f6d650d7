"""Sums over the rows at risk, on which every survival method rests."""
