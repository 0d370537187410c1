"""Time `nnderiv grade` on a class of 30, with every exercise notebook and the default timeout.

Most of the class has solved everything. Some have wrong answers or none, and five have a fault in
the first answer of one notebook. The statuses are counted, so that a fast failure cannot pass for
a fast run.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import nbformat

SOLUTIONS = sorted(Path(__file__).resolve().parents[1].glob("notebooks/solutions/*.ipynb"))
SOLUTION = re.compile(r"### BEGIN SOLUTION.*?### END SOLUTION", re.DOTALL)
FAULTS = [
    "while True: pass",
    "exit()",
    "hoard = [b'x' * 10**7 * (1 + i % 2) for i in range(400)]",
    "while True: print('x' * 1000)",
    "import os; os._exit(0)",
]


def write_student(folder: Path, number: int) -> None:
    folder.mkdir()
    for index, path in enumerate(SOLUTIONS):
        notebook = nbformat.read(path, as_version=4)
        answers = [c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("solution")]
        if number < len(FAULTS):
            if index == number:
                answers[0].source = FAULTS[number]
        elif number % 5 < 2:
            body = ["raise NotImplementedError", "return 0.0"][number % 5]
            answers[-1].source = SOLUTION.sub(body, answers[-1].source)
        nbformat.write(notebook, folder / path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30)
    students = parser.parse_args().students
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, f"student{number:02}") for number in range(students)]
        for number, folder in enumerate(folders):
            write_student(folder, number)
        grades = Path(scratch, "grades.csv")
        command = [
            sys.executable,
            "-m",
            "nnderiv",
            "grade",
            *map(str, folders),
            "--csv",
            str(grades),
        ]
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
        with grades.open(encoding="utf-8-sig", newline="") as file:
            statuses = Counter(row["status"] for row in csv.DictReader(file))

    notebooks = students * len(SOLUTIONS)
    print(f"{students} students, {notebooks} notebooks, {os.cpu_count()} cores")
    print(f"{seconds:.0f} s in all, {seconds / notebooks:.2f} s a notebook")
    print("tasks:", ", ".join(f"{count} {status}" for status, count in statuses.most_common()))


if __name__ == "__main__":
    main()
