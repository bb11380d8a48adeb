"""The restaurants behind a prediction, with every number that its formula needs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wordprior.core.arrays import Int32s
from wordprior.core.errors import InputError
from wordprior.core.language.ngram.lookup import logprobs_after
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.ranking import contexts_after
from wordprior.core.language.ngram.seating import CLASS_FLOORS
from wordprior.core.language.stream import BEGIN, END, UNKNOWN


def restaurants(model: NgramModel, context: str, word: str | None, page: slice) -> Iterator[dict[str, Any]]:
    """From the empty context to the longest seen, each with one word, or with a page of its commonest."""
    if model.record is None:
        raise InputError("A pruned or imported model keeps no customers or tables. Train one with nothing pruned.")
    nodes, parameters = model.trie.nodes, model.record.parameters
    history = model.state(model.lexicon.history(context))
    asked = None if word is None else _id_of(model, word)
    opened = np.append(BEGIN, np.where(history == END, BEGIN, history))
    ranges = [nodes.firsts[node : node + 2].tolist() for node in contexts_after(nodes, model.order, history)]
    for length, (first, last) in enumerate([(0, model.lexicon.size), *ranges]):
        if first == last:
            return
        words = nodes.words[first:last]
        # A last place, with no customers, stands for any word that the restaurant does not serve.
        customers, tables = (np.append(column, 0.0) for column in model.record.between(first, last))
        discounts = parameters.discounts[length, np.digitize(customers, CLASS_FLOORS[1:])]
        dishes = int(np.count_nonzero(customers))
        if asked is None:
            places = np.argsort(-customers, kind="stable")[:dishes][page]
            ids = words[places]
        else:
            places, ids = np.append(np.flatnonzero(words == asked[0]), -1)[:1], asked
        logprobs = np.empty(len(ids))
        logprobs_after(nodes, length + 1, history, ids, logprobs)
        concentration, discounted = float(parameters.concentrations[length]), float(discounts @ tables)
        columns = (customers[places], tables[places], discounts[places], np.exp(logprobs))
        yield {
            "context": model.lexicon.words.pick(opened[len(opened) - length :]),
            "customers": float(customers.sum()),
            "tables": float(tables.sum()),
            "discounted": discounted,
            "concentration": concentration,
            "backoff": float((concentration + discounted) / (concentration + customers.sum())),
            "dish_count": dishes,
            "dishes": [
                dict(zip(("word", "customers", "tables", "discount", "probability"), row, strict=True))
                for row in zip(model.lexicon.words.pick(ids), *(column.tolist() for column in columns), strict=True)
            ],
        }


def _id_of(model: NgramModel, word: str) -> Int32s:
    return np.maximum(model.lexicon.vocabulary.ids([word.lower() if model.lexicon.lowercase else word]), UNKNOWN)
