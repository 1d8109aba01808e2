"""A worked row as LaTeX: each formula in symbols, then with its figures filled in.

Layers and neurons count from 0 in the arguments and from 1 on the page.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from torch import Tensor

from mlpviz.analysis.worked import Worked, largest_terms, norm_statistics
from mlpviz.network.activations import ACTIVATIONS
from mlpviz.network.losses import LOSSES
from mlpviz.text import _, short


def written(value: float, digits: int) -> str:
    """Nine digits means nine decimals, as worked examples print them, where that loses little."""
    if digits == 9 and 1e-4 <= abs(value) < 1e6:
        return f"{value:.9f}".rstrip("0").rstrip(".")
    return short(value, digits)


def _fraction(value: Fraction) -> str:
    if value.denominator == 1:
        return "" if value == 1 else str(value)
    return rf"\tfrac{{{value.numerator}}}{{{value.denominator}}}"


def _by(symbol: str) -> str:
    return rf"\frac{{\partial L}}{{\partial {symbol}}}"


def _wrapped(terms: Sequence[str], per_line: int) -> str:
    """A sum on as many lines as it takes to stay on the page."""
    lines = [" + ".join(terms[at : at + per_line]) for at in range(0, len(terms), per_line)]
    return r" \\ &\quad + ".join(lines)


def _aligned(*equations: Sequence[str]) -> str:
    """Each equation is its left side, then what that equals, line by line."""
    lines = [
        f"{left if index == 0 else ''} &= {right}"
        for left, *rights in equations
        for index, right in enumerate(rights)
    ]
    return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"


@dataclass(frozen=True)
class Formulas:
    worked: Worked
    digits: int

    def text(self, value: Tensor | float) -> str:
        return written(float(value), self.digits)

    def number(self, value: Tensor | float) -> str:
        text = self.text(value).replace(",", "{,}").replace("∞", r"\infty")
        return re.sub(r"e(-?\d+)$", r"{\\times}10^{\1}", text).replace("NaN", r"\text{NaN}")

    def _factor(self, value: Tensor | float) -> str:
        return f"({self.number(value)})" if value < 0 else self.number(value)

    def _product(self, *values: Tensor | float) -> str:
        return r" \cdot ".join(map(self._factor, values))

    def _symbol(self, letter: str, layer: int, *neurons: int) -> str:
        """`s` is a sum, which is `z` itself where no norm follows."""
        places = ",".join(str(neuron + 1) for neuron in neurons)
        if layer < 0:
            return f"x_{{{places}}}"
        letter = "z" if letter == "s" and not self.worked.layers[layer].affine else letter
        return f"{letter}^{{({layer + 1})}}_{{{places}}}"

    def parameter(self, layer: int, neuron: int, source: int | None) -> str:
        """A weight is indexed by input and then neuron, as W is in `x @ W`."""
        return (
            self._symbol("b", layer, neuron)
            if source is None
            else self._symbol("w", layer, source, neuron)
        )

    def _sum(
        self, terms: Tensor, symbols: Callable[[int], str], figures: Callable[[int], str]
    ) -> tuple[str, str]:
        """The largest terms written out, and the rest as one."""
        shown, left, rest = largest_terms(terms)
        others = [rf"\text{{{_('{count:,} smaller terms', count=left)}}}"] if left else []
        filled = [*map(figures, shown), *([self._factor(rest)] if left else [])]
        return _wrapped([*map(symbols, shown), *others], 3), _wrapped(filled, 2)

    def forward(self, layer: int, neuron: int) -> str:
        one, signal = self.worked.layers[layer], self.worked.signal(layer)
        incoming, weights = self.worked.incoming(layer), one.weight[neuron]
        s, z, a = (self._symbol(letter, layer, neuron) for letter in "sza")
        symbols, figures = self._sum(
            incoming * weights,
            lambda i: f"{self._symbol('a', layer - 1, i)} {self.parameter(layer, neuron, i)}",
            lambda i: self._product(incoming[i], weights[i]),
        )
        filled, result = (
            f"{figures} + {self._factor(one.bias[neuron])}",
            self._result(signal.summed[neuron]),
        )
        total = (f"{filled} = {result}",) if len(filled) < 48 else (filled, result)
        equations = [(s, f"{symbols} + {self.parameter(layer, neuron, None)}", *total)]
        if one.affine:
            gain, shift = (part[neuron] for part in one.affine)
            mean, std = (part[neuron] for part in norm_statistics(one, signal))
            unit = rf"\frac{{{self.number(signal.summed[neuron])} - {self._factor(mean)}}}{{{self.number(std)}}}"
            filled = rf"{self._factor(gain)} \cdot {unit} + {self._factor(shift)} = {self._result(signal.pre[neuron])}"
            equations.append((z, rf"\gamma\,\frac{{{s} - \mu}}{{\sigma}} + \beta", filled))
        return _aligned(*equations, *self._activation(layer, neuron, z, a))

    def _result(self, value: Tensor | float) -> str:
        return rf"\mathbf{{{self.number(value)}}}"

    def _activation(self, layer: int, neuron: int, z: str, a: str) -> list[tuple[str, ...]]:
        one, signal = self.worked.layers[layer], self.worked.signal(layer)
        pre, result = self.number(signal.pre[neuron]), self._result(signal.post[neuron])
        if one.mask is not None and not one.mask[neuron]:
            return [(a, rf"{result} \quad \text{{{_('(silenced)')}}}")]
        if one.activation == "softmax":
            total = self.number(signal.pre.cpu().double().exp().sum())
            return [
                (
                    a,
                    rf"\frac{{e^{{{z}}}}}{{\sum_k e^{{z_k}}}} = \frac{{e^{{{pre}}}}}{{{total}}} = {result}",
                )
            ]
        if one.activation == "identity":
            return [] if layer == len(self.worked.layers) - 1 else [(a, f"{z} = {result}")]
        name = r"\operatorname{" + one.activation.replace("_", r"\_") + "}"
        return [(a, f"{name}({pre}) = {result}")]

    def loss(self) -> str:
        worked = self.worked
        assert worked.trace.gradients
        output, targets, result = (
            worked.signal(-1),
            worked.targets,
            self._result(worked.trace.gradients.loss),
        )
        if (weight := LOSSES[worked.objective.loss].weight) is None:
            probabilities = worked.objective.probabilities(output)
            if len(targets) > 1:
                symbols, probability = (
                    rf"-\ln p_{{\text{{{_('target')}}}}}",
                    self.number(probabilities[targets.argmax()]),
                )
            else:
                symbols = r"-y \ln p - (1 - y) \ln(1 - p), \quad y = " + self.number(targets[0])
                probability = (
                    self.number(probabilities[0])
                    if targets[0]
                    else f"(1 - {self.number(probabilities[0])})"
                )
            return _aligned(("L", symbols, rf"-\ln {probability} = {result}"))
        _symbols, figures = self._sum(
            (output.post - targets).square(),
            str,
            lambda k: f"({self.number(output.post[k])} - {self._factor(targets[k])})^2",
        )
        share = _fraction(weight(len(targets)))
        return _aligned(
            (
                "L",
                rf"{share} \textstyle\sum_k (a_k - y_k)^2",
                rf"{share} \big[{figures}\big]",
                result,
            )
        )

    def backward(self, layer: int, neuron: int) -> str:
        """From what lies after the neuron to the derivative at its sum."""
        return _aligned(*self._back_equations(layer, neuron))

    def _back_equations(self, layer: int, neuron: int) -> list[tuple[str, ...]]:
        worked = self.worked
        back, signal = worked.backs[layer], worked.signal(layer)
        s, z, a = (self._symbol(letter, layer, neuron) for letter in "sza")
        result = self._result(back.pre[neuron])
        if back.post is None:
            probability, targets = (
                worked.objective.probabilities(signal)[neuron],
                worked.targets[neuron],
            )
            return [
                (_by(z), f"p - y = {self.number(probability)} - {self.number(targets)} = {result}")
            ]
        equations = [(_by(a), *self._at_activation(layer, neuron))]
        if back.slope is None:
            mixed = self._factor(back.post @ signal.post)
            figures = rf"{self._factor(signal.post[neuron])} \cdot ({self.number(back.post[neuron])} - {mixed})"
            symbols = rf"{a} \Big({_by(a)} - \textstyle\sum_k a_k {_by('a_k')}\Big)"
            return [*equations, (_by(z), symbols, f"{figures} = {result}")]
        figures = self._product(back.post[neuron], back.slope[neuron])
        equations.append((_by(z), rf"{_by(a)} \, f'({z}) = {figures} = {result}"))
        return equations + self._through_norm(layer, neuron, s, z)

    def _at_activation(self, layer: int, neuron: int) -> tuple[str, ...]:
        worked = self.worked
        at_post = worked.backs[layer].post
        assert at_post is not None
        result = self._result(at_post[neuron])
        if weight := layer == len(worked.layers) - 1 and LOSSES[worked.objective.loss].weight:
            share = _fraction(2 * weight(len(at_post)))
            figures = f"{self.number(worked.signal(-1).post[neuron])} - {self._factor(worked.targets[neuron])}"
            return (f"{share}(a - y) = {share}({figures}) = {result}",)
        following, weights = (
            worked.backs[layer + 1].summed,
            worked.layers[layer + 1].weight[:, neuron],
        )
        symbols, figures = self._sum(
            following * weights,
            lambda k: (
                f"{_by(self._symbol('s', layer + 1, k))} {self.parameter(layer + 1, k, neuron)}"
            ),
            lambda k: self._product(following[k], weights[k]),
        )
        return (
            (symbols, f"{figures} = {result}") if len(figures) < 48 else (symbols, figures, result)
        )

    def _through_norm(self, layer: int, neuron: int, s: str, z: str) -> list[tuple[str, ...]]:
        one, back = self.worked.layers[layer], self.worked.backs[layer]
        if not one.affine:
            return []
        gain, std = (
            one.affine[0][neuron],
            norm_statistics(one, self.worked.signal(layer))[1][neuron],
        )
        symbols = rf"\frac{{\gamma}}{{\sigma}} {_by(z)}"
        figures = rf"\frac{{{self.number(gain)}}}{{{self.number(std)}}} \cdot {self._factor(back.pre[neuron])}"
        if not one.running:
            symbols += rf" + \text{{{_('the paths through μ and σ')}}}".replace(
                "μ", r"$\mu$"
            ).replace("σ", r"$\sigma$")
            figures += f" + {self._factor(back.summed[neuron] - back.pre[neuron] * gain / std)}"
        return [(_by(s), symbols, f"{figures} = {self._result(back.summed[neuron])}")]

    def chain(self, layer: int, neuron: int, source: int | None) -> str:
        """The last link: from the derivative at the neuron's sum to that at one parameter."""
        at_sum, symbols = (
            self.worked.backs[layer].summed[neuron],
            _by(self._symbol("s", layer, neuron)),
        )
        symbols += r" \cdot 1" if source is None else r" \, " + self._symbol("a", layer - 1, source)
        figures = self._product(
            at_sum, 1 if source is None else self.worked.incoming(layer)[source]
        )
        result = self._result(self.worked.gradient(layer, neuron, source))
        last = (_by(self.parameter(layer, neuron, source)), f"{symbols} = {figures} = {result}")
        return _aligned(*self._back_equations(layer, neuron), last)

    def update(self, layer: int, neuron: int, source: int | None, lr: float) -> str:
        one, symbol = self.worked.layers[layer], self.parameter(layer, neuron, source)
        old = (one.bias[neuron] if source is None else one.weight[neuron, source]).item()
        gradient = self.worked.gradient(layer, neuron, source)
        figures = f"{self.number(old)} - {self._product(lr, gradient)} = {self._result(old - lr * gradient)}"
        return _aligned(
            (rf"\text{{{_('new')}}}\ {symbol}", rf"{symbol} - \eta \, {_by(symbol)}", figures)
        )

    def slope(self, layer: int) -> str:
        """The layer's activation and its derivative, in symbols."""
        activation = ACTIVATIONS[self.worked.layers[layer].activation]
        return rf"f(z) = {activation.formula}, \qquad f'(z) = {activation.derivative}"
