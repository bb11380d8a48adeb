"""The `ngram` kind."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordprior.app.ingest.hints import Hints, Limits
from wordprior.app.ingest.source import Source
from wordprior.app.ingest.unpacking import Unpacker
from wordprior.app.kinds.kind import Demo, Importer, Inputs, Kind
from wordprior.app.schemas.ngram import NgramOptions
from wordprior.core.errors import InputError
from wordprior.core.language.ngram.arpa.reading import read_arpa
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.training import Settings, train
from wordprior.core.language.verbs import LANGUAGE_VERBS, warm
from wordprior.core.training import Progress, Trained


def _train(options: NgramOptions, inputs: Inputs, progress: Progress) -> Trained[NgramModel]:
    settings = Settings(
        order=options.order,
        inference=options.inference,
        discount=options.discount,
        concentration=options.concentration,
        sweeps=options.sweeps,
        min_counts=(options.min_count,) if isinstance(options.min_count, int) else tuple(options.min_count),
        min_documents=options.min_documents,
        max_bytes=options.max_bytes,
        seed=options.seed,
    )
    return train(
        inputs.corpus(options.corpus),
        settings,
        progress,
        tokenizer=options.tokenizer,
        lowercase=options.lowercase,
        validation=inputs.corpus(options.validation) if options.validation else None,
        map_shards=inputs.map,
    )


def _import_arpa(path: Path, options: dict[str, Any], progress: Progress) -> Trained[NgramModel]:
    limits = Limits(unpacked_bytes=options["max_unpacked"])

    def blocks() -> Iterator[bytes]:
        unpacker = Unpacker(limits, path.parent, limits.budget(path.stat().st_size))
        for number, member in enumerate(unpacker.members(path, "")):
            if number:
                raise InputError("The archive holds more than one file. Upload the ARPA file alone.")
            source = Source(member.name, member.chunks, Hints(encoding=options["encoding"]), limits)
            source.decode()
            yield from (block.data for block in source.lines())

    return read_arpa(blocks(), options["tokenizer"], options["lowercase"], progress)


KINDS = (
    Kind(
        name="ngram",
        summary="Predicts and scores text from the last few words. Trains in seconds and is the fastest to ask.",
        options=NgramOptions,
        model=NgramModel,
        train=_train,
        verbs=LANGUAGE_VERBS,
        warm=warm,
        importers={"arpa": Importer(_import_arpa)},
        demos=(Demo("python", {"corpus": "python-reference"}),),
    ),
)
