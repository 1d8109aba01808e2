import numpy as np

from mlpviz.figures.curves import loss_figure
from mlpviz.figures.layers import matrix_figure
from mlpviz.figures.words import in_words


def test_a_curve_is_told_by_its_ends_and_extremes():
    figure = loss_figure(np.arange(3.0), np.array([0.7, 0.1, 0.2]), np.full(3, np.nan))
    assert in_words(figure) == "Epoch; Loss; training goes from 0.7 to 0.2, between 0.1 and 0.7"


def test_a_matrix_is_told_by_its_range():
    figure = matrix_figure(np.array([[-2.0, np.nan], [1, 3]]), ("Input", "Neuron", "Weight"))
    assert in_words(figure) == "Input; Neuron; values from -2 to 3"
