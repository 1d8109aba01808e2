"""Files in and out: weights, run files, scripts, reports and CSV."""
