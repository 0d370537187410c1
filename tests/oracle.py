"""The course's model written for `autograd`, sharing no code with the package."""

import autograd.numpy as anp
from autograd import grad

SIGMAS = {
    "relu": lambda a: anp.where(a > 0, a, 0.0),
    "leaky_relu": lambda a: anp.where(a > 0, a, 0.01 * a),
    "tanh": anp.tanh,
    "sigmoid": lambda a: 1 / (1 + anp.exp(-a)),
    "gelu": lambda a: a / 2 * (1 + anp.tanh(anp.sqrt(2 / anp.pi) * (a + 0.044715 * a**3))),
    "cos": anp.cos,
    "identity": lambda a: a,
}


def mean_cross_entropy(H, y):
    return anp.mean(anp.log(anp.sum(anp.exp(H), axis=1)) - H[anp.arange(len(y)), y])


def loss(parameters, X, y, names, l2=0.0):
    """`parameters` is the weights, then any biases; `names` has one activation a hidden layer."""
    Ws, bs = parameters[: len(names) + 1], parameters[len(names) + 1 :]
    for i, name in enumerate([*names, "identity"]):
        X = SIGMAS[name](anp.dot(X, Ws[i]) + (bs[i] if len(bs) else 0))
    return mean_cross_entropy(X, y) + l2 / 2 * sum(anp.sum(W**2) for W in Ws)


gradients = grad(loss)
