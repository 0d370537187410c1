"""Make notebooks/exercises from notebooks/solutions. This overwrites any answers typed there."""

import copy
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearOutput, ClearSolutions, LockCells

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
STUB = "# Your code goes here.\nraise NotImplementedError"


def exercise_from(solution: NotebookNode) -> NotebookNode:
    """The notebook without its answers, its outputs, or its cells tagged `solution`."""
    notebook = copy.deepcopy(solution)
    notebook.cells = [c for c in notebook.cells if "solution" not in c.metadata.get("tags", [])]
    for step in (LockCells(), ClearSolutions(code_stub={"python": STUB}), ClearOutput()):
        notebook, _ = step.preprocess(notebook, {})
    return notebook


def main() -> None:
    (NOTEBOOKS / "exercises").mkdir(exist_ok=True)
    for path in sorted(NOTEBOOKS.glob("solutions/*.ipynb")):
        exercise = exercise_from(nbformat.read(path, as_version=4))
        nbformat.write(exercise, NOTEBOOKS / "exercises" / path.name)
        print(f"exercises/{path.name}")


if __name__ == "__main__":
    main()
