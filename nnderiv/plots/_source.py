"""Showing the package's own code in a lesson."""

import inspect
import textwrap
from collections.abc import Callable

from IPython.display import display


def source(*functions: Callable) -> None:
    """Show the source of these functions or classes, as it is in the installed package."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(f)) for f in functions)
    display({"text/markdown": f"```python\n{code}```", "text/plain": code}, raw=True)
