"""Measurements of a network: layer statistics, fields over the plane, findings, worked sums."""
