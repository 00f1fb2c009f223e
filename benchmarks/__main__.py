"""`python -m benchmarks [NAME ...]` prints a Markdown table, and exits 1 if a target is missed."""

import importlib
import os
import platform
import sys

BENCHMARKS = (
    "classify",
    "commands",
    "conversations",
    "inputs",
    "screenshots",
    "service",
    "large_inputs",
    "growth",
    "faults",
    "looks",
    "look_cost",
)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(BENCHMARKS)}.")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Measure | Result | Baseline | Target | Met |\n|---|---|---|---|---|")
    all_met = True
    for name in names or BENCHMARKS:
        for figure in importlib.import_module(f"benchmarks.{name}").run():
            met = "yes" if figure.met else "**no**"
            print(f"| {figure.measure} | {figure.result} | {figure.baseline} | {figure.target} | {met} |", flush=True)
            all_met &= figure.met
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
