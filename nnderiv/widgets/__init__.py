"""The lessons' interactive pictures. Show one by making it a cell's last expression."""

from ._lessons import DepthWidget, FeaturesWidget, LinearWidget, TwoLayerWidget
from ._playground import Playground
from ._stepper import Stepper

__all__ = [
    "DepthWidget",
    "FeaturesWidget",
    "LinearWidget",
    "Playground",
    "Stepper",
    "TwoLayerWidget",
]
