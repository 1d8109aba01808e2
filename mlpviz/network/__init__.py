"""The forward pass, and the tables of activations, initializers, losses and optimizers."""
