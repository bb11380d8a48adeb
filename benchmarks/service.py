"""The frame: starting, a first request, and the time from a small change until it is served."""

from functools import partial

from benchmarks.harness import Bench, seconds
from tests.service import Service, eventually

once = partial(seconds, repeats=1)


def run(bench: Bench) -> None:
    first = Service(bench.folder / "demo", demo=True, cache_dir=bench.folder / "empty-cache")

    def first_start() -> None:
        first.start()
        eventually(lambda: "curl" in first.log.read_text())

    try:
        bench.compare("first start, compiling, until the demo predicts", once(first_start), "the target", 60.0, floor=1)
    finally:
        first.kill()

    demo = Service(bench.folder / "whole-demo", demo=True)
    with demo:
        eventually(lambda: "The whole demo is ready" in demo.log.read_text(), 900)
        demo.kill()
        bench.compare("later start, with a model of every kind", once(demo.start), "the target", 3.0, floor=1)
        asked = once(lambda: demo.call("python", "predict", context="If the"))
        bench.compare("first request after it", asked, "the target", 0.01)
        bench.compare("`wordprior predict`", lambda: demo.command("predict", "python", "If the"), "the target", 0.5)

    service = bench.service
    service.upload("changing", bench.text(1_000_000).plain())
    service.train("changing", "ngram", corpus="changing")

    def change() -> None:
        service.wait(service.upload("changing", "one more line\n", method="POST")["jobs"][0])

    retraining = bench.train("changing", "ngram", corpus="changing").seconds
    bench.compare("one more document until served, 1M tokens", change, "training alone", retraining)
