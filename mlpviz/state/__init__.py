"""A visitor's state as one frozen value, and the pure actions that turn it into the next."""
