"""The frozen settings of a run, their limits, their links, and the presets."""
