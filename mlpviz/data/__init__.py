"""Generated sets, bundled sets and users' own data, made ready for a network."""
