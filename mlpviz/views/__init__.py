"""Measure, then draw: the pictures of a run that the pages, the stage and the exports share."""
