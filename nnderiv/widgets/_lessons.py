"""The widgets of lessons 1 to 4. Each trains afresh after a change, and stops by itself."""

from typing import Any

import ipywidgets as w
import numpy as np
from PIL import Image

from .. import _checks, datasets
from ..activations import Activation
from ..fourier import RandomFourierFeatures
from ..mlp import MLP
from . import _controls
from ._base import note
from ._charts import Accuracy, Gradients, Loss, Product
from ._live import Live
from ._network import Units
from ._recipe import Recipe, usual_noise
from ._regions import Regions
from ._run import Encoder, Options, Run

_HEIGHT = 3.6
_PLANE, _CURVES, _THIRD = (3.65, _HEIGHT), (2.9, _HEIGHT), (2.75, _HEIGHT)


class _Lesson(Live):
    """Opens already trained, so that running a notebook leaves no loop behind."""

    _epochs: int
    _note: str

    def __init__(self, seed: int, **controls: w.ValueWidget) -> None:
        self._seed = _checks.count(seed, "seed", least=0)
        super().__init__(**controls)
        self._again = _controls.button("Replay", "repeat", self._callback(self._restart))
        self._remark = w.HTML()
        self._lay_out(
            _controls.row(*controls.values()),
            self._image,
            _controls.row(self._again, self._readout),
            self._status,
            self._remark,
        )
        self._begin()
        self._advance(self._epochs)

    def _new_run(self, *args: Any, **settings: Any) -> Run:
        raise NotImplementedError

    def _explanation(self) -> str:
        return self._note

    def _begin(self) -> None:
        self._run = self._new_run(**self._settings)
        self._remark.value = note(self._explanation())

    def _restart(self) -> None:
        self._stop()
        self._say("")
        self._begin()
        self._draw()
        self._play(self._epochs)

    def _changed(self, names: set[str]) -> None:
        self._restart()

    def _still(self) -> tuple[Image.Image, str]:
        return self._still_of(self._run, self._note)


class LinearWidget(_Lesson):
    """A stack of 1 to 6 linear layers, and the single layer that it amounts to (lesson 1)."""

    _epochs = 100
    _note = "Minibatch SGD on linear layers with nothing between them. Inner layers have 8 units."
    _shows = "Straight-edged decision regions, the loss curves, and the product of the matrices."

    def __init__(self, dataset: str = "xor", layers: int = 1, *, seed: int = 0) -> None:
        self._panels = [Regions(*_PLANE), Loss(*_CURVES, self._epochs), Product(*_THIRD)]
        super().__init__(
            seed,
            dataset=_controls.dataset(dataset),
            layers=_controls.whole("layers", layers, 1, 6),
        )

    def _new_run(self, dataset: str, layers: int) -> Run:
        data = datasets.make(dataset, seed=self._seed)
        sizes = [2, *[8] * (layers - 1), len(data.class_names)]
        model = MLP.random(sizes, "identity", seed=self._seed)
        options = Options(lr=0.2 / layers, optimizer="sgd")
        return Run(data, data.split(seed=self._seed), np.asarray, model, options, self._seed)


_NONLINEARITIES = {
    "fourier": "The features are √(2/d) cos(Wᵀx + b), equation (2.3).",
    "cos": "With no phase, cos(Wᵀx) is even: x and −x always share a class.",
    "relu": "With no offset, every ReLU(Wᵀx) bends on a line through the origin.",
    "tanh": "With no offset, every tanh(Wᵀx) is odd: it changes sign between x and −x.",
    "identity": "Linear features add nothing: this is still a linear classifier.",
}


class FeaturesWidget(_Lesson):
    """Softmax regression on fixed random features of a few noisy points (lesson 2).

    `nonlinearity` is fourier, cos (with no phase), relu, tanh or identity.
    """

    _epochs = 300
    _note = f"Only the last layer learns, from 150 noisy points. {_controls.ADAM_NOTE}"
    _shows = "The decision regions, training and held-out accuracy, and some of the features."

    def __init__(
        self,
        dataset: str = "spiral",
        n_features: int = 100,
        bandwidth: float = 0.2,
        nonlinearity: str = "fourier",
        *,
        seed: int = 0,
    ) -> None:
        if _checks.count(n_features, "n_features") > 2000:
            raise ValueError(f"expected n_features from 1 to 2000, got {n_features}")
        _checks.choice(nonlinearity, _NONLINEARITIES, "nonlinearity")
        names = [("cos, no phase" if name == "cos" else name, name) for name in _NONLINEARITIES]
        self._panels = [
            Regions(*_PLANE),
            Accuracy(*_CURVES, self._epochs),
            Units(*_THIRD, layer=1, noun="feature"),
        ]
        super().__init__(
            seed,
            dataset=_controls.dataset(dataset),
            n_features=_controls.ladder(
                "features", [2, 5, 10, 20, 30, 40, 50, 70, 100, 200, 500], int(n_features), 205
            ),
            bandwidth=_controls.ladder(
                "bandwidth",
                [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5],
                _checks.positive(bandwidth, "bandwidth"),
                215,
            ),
            nonlinearity=_controls.menu("nonlinearity", names, nonlinearity, 198),
        )

    def _new_run(self, dataset: str, n_features: int, bandwidth: float, nonlinearity: str) -> Run:
        data = datasets.make(dataset, 450, self._seed, noise=2 * usual_noise(dataset))
        phi = RandomFourierFeatures(2, n_features, bandwidth, self._seed)
        encode: Encoder = phi
        if nonlinearity != "fourier":
            sigma = Activation.named(nonlinearity)
            # As large as Fourier features, whatever the bandwidth, so one learning rate serves.
            size = np.sqrt(np.mean(np.sum(sigma(data.X @ phi.W) ** 2, axis=1)))

            def encode(X: np.ndarray) -> np.ndarray:
                return sigma(X @ phi.W) / size  # (2.2)

        model = MLP.random([n_features, len(data.class_names)], init="zeros", dtype=np.float32)
        parts = data.split(1 / 3, self._seed)
        return Run(data, parts, encode, model, Options(lr=0.1, batch_size=150), self._seed)

    def _explanation(self) -> str:
        return f"{_NONLINEARITIES[self._settings['nonlinearity']]} {self._note}"


class TwoLayerWidget(_Lesson):
    """A network with one hidden layer of 1 to 64 units, with or without biases (lesson 3)."""

    _epochs = 300
    _note = f"Both layers learn. {_controls.ADAM_NOTE}"
    _shows = "The decision regions, the loss curves, and each hidden unit's output over the plane."

    def __init__(
        self,
        dataset: str = "circles",
        width: int = 16,
        activation: str | Activation = "relu",
        bias: bool = True,
        *,
        seed: int = 0,
    ) -> None:
        self._panels = [
            Regions(*_PLANE),
            Loss(*_CURVES, self._epochs),
            Units(*_THIRD, layer=2, noun="hidden unit"),
        ]
        super().__init__(
            seed,
            dataset=_controls.dataset(dataset),
            width=_controls.whole("width", width, 1, 64),
            activation=_controls.activation(activation),
            bias=_controls.tick("biases", bias),
        )

    def _new_run(self, dataset: str, width: int, activation: str | Activation, bias: bool) -> Run:
        data = datasets.make(dataset, seed=self._seed)
        sizes = [2, width, len(data.class_names)]
        # The next seed, because seed 0 itself draws a first ReLU that is dead from the start.
        model = MLP.random(sizes, activation, bias, "spread", np.float32, self._seed + 1)
        scale = data.X.std()  # no shift: without biases, the origin's place is the point
        parts = data.split(seed=self._seed)
        return Run(
            data, parts, lambda X: X / scale, model, Options(lr=0.03, batch_size=150), self._seed
        )


class DepthWidget(_Lesson):
    """A network with 1 to 8 hidden layers, and each layer's gradient norm (lesson 4)."""

    _epochs = 300
    _note = f"{_controls.DEPTH_NOTE} {_controls.ADAM_NOTE}"
    _shows = "The decision regions, the loss curves, and each layer's gradient norm."

    def __init__(
        self,
        dataset: str = "spiral",
        depth: int = 3,
        width: int = 16,
        activation: str | Activation = "tanh",
        *,
        seed: int = 0,
    ) -> None:
        self._panels = [Regions(*_PLANE), Loss(*_CURVES, self._epochs), Gradients(*_THIRD)]
        super().__init__(
            seed,
            dataset=_controls.dataset(dataset),
            depth=_controls.depth(depth, 1, 8),
            width=_controls.whole("width", width, 1, 64),
            activation=_controls.activation(activation),
        )

    def _new_run(self, dataset: str, **network: Any) -> Run:
        options = Options(lr=0.03 / network["depth"])  # one rate does not suit every depth
        return Recipe.generated(dataset, self._seed, **network).start(options)
