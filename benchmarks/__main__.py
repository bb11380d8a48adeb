"""Runs the benchmarks, each family against a service of its own, and prints one table."""

import argparse
import importlib
import sys
import time
import traceback
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.harness.report import Row, machine, table

FAMILIES = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"which to run (default: all): {', '.join(FAMILIES)}")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="measure on the text of your own files")
    parser.add_argument("--scale", type=float, default=1, nargs="?", const=10, help="multiply sizes (bare: by 10)")
    options = parser.parse_args()
    if unknown := set(options.names) - set(FAMILIES):
        parser.error(f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(FAMILIES)}")

    rows: list[Row] = []
    failed = []
    for family in options.names or FAMILIES:
        start = time.perf_counter()
        try:
            with Bench(family, rows, options.scale, options.data) as bench:
                importlib.import_module(f"benchmarks.{family}").run(bench)
        except Exception:
            traceback.print_exc()
            failed.append(family)
        print(f"{family} took {time.perf_counter() - start:.0f} s", file=sys.stderr)

    print(f"{machine()}. Text: {options.data or 'generated'}, at scale {options.scale:g}.")
    print(f"Above 1×, wordprior is ahead.\n\n{table(rows)}")
    if failed:
        print(f"\nThese did not finish: {', '.join(failed)}.")
    return int(bool(failed) or any(row.missed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
