"""Showing the package's own code in a lesson."""

import inspect
import textwrap
from collections.abc import Callable

from IPython.display import display


def source(*functions: Callable) -> None:
    """Show the source of these functions or classes, as it is in the installed package."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(f)) for f in functions)
    # Smaller type, so that a line of 100 characters does not wrap in a 1280-pixel window.
    markdown = f'<div style="font-size: 87%">\n\n```python\n{code}```\n\n</div>'
    display({"text/markdown": markdown, "text/plain": code}, raw=True)
