"""What the families of benchmarks share. Each `benchmarks/<family>.py` has a `run(bench: Bench) -> None`."""

from benchmarks.harness.bench import Bench, Training
from benchmarks.harness.measures import seconds
from benchmarks.harness.text import SCRIPTS, Text, generate

__all__ = ["SCRIPTS", "Bench", "Text", "Training", "generate", "seconds"]
