import numpy as np


def assert_printed(values, printed):
    """Each value must round to its figure as a paper prints it.

    A star marks a figure that the paper rounded the wrong way, such as 2.7 for 2.646.
    """
    for value, text in zip(np.ravel(values), printed.split(), strict=True):
        figure = text.removesuffix("*")
        digits, _, exponent = figure.lower().partition("e")
        last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
        miss = abs(value - float(figure)) / last_place
        assert 0.5 < miss < 1 if text.endswith("*") else miss <= 0.5, (value, text)
