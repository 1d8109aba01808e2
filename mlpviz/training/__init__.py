"""The training step, a run and its history, and the queue that all work goes through."""
