"""The lessons' pictures. Open a `figure`, then draw on its axes."""

from ._curves import curves
from ._figure import figure
from ._plane import boundary, field, points
from ._source import source

__all__ = ["boundary", "curves", "field", "figure", "points", "source"]
