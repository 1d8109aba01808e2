"""Lessons as data: reading their files, and working out the figures and claims in them."""
