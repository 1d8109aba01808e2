"""An interactive visualizer of multilayer perceptrons."""
