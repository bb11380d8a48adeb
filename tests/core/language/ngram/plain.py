"""Slow, plain transcriptions of the formulas, and small texts to hold the kernels against them."""

import math
import random
from collections import Counter, defaultdict

from wordprior.core.corpus import corpus_from
from wordprior.core.language.ngram.arpa.reading import read_arpa
from wordprior.core.language.ngram.arpa.writing import write_arpa
from wordprior.core.language.ngram.training import Settings, train
from wordprior.core.text.strings import strings_from


def random_lines(seed, lines=300, words=60):
    """Zipf's law, and words that depend on the one before, so that contexts of every width occur."""
    choose, weights, result = random.Random(seed), [1 / rank for rank in range(1, words + 1)], []
    for _ in range(lines):
        line = [0]
        for step in choose.choices(range(words), weights, k=choose.randint(1, 12)):
            line.append((step + line[-1] * (choose.random() < 0.7) * 7) % words)
        result.append(" ".join(f"w{word}" for word in line[1:]))
    return result


def trained(lines, tokenizer="whitespace", validation=None, **settings):
    validation = validation and corpus_from(validation)
    return train(corpus_from(lines), Settings(**settings), tokenizer=tokenizer, validation=validation)


def logprobs(model, lines):
    return model.logprobs(model.lexicon.encode(strings_from(lines)))


def events(lines, order):
    """Each token with its context."""
    for line in lines:
        words = ("<s>", *line.split(), "</s>")
        for position in range(1, len(words)):
            yield words[max(0, position - order + 1) : position], words[position]


def all_ngrams(lines, order):
    return Counter(
        (*context[start:], word) for context, word in events(lines, order) for start in range(len(context) + 1)
    )


class PlainPitmanYor:
    """Teh's formula, with c^0.3 tables for c customers."""

    def __init__(self, lines, discounts, concentrations):
        self.order, self.discounts, self.concentrations = len(concentrations), discounts, concentrations
        self.words = {word for line in lines for word in line.split()} | {"</s>", "<unk>"}
        self.customers = defaultdict(Counter)
        for context, word in events(lines, self.order):
            self.customers[context][word] += 1
        for length in range(self.order - 1, 0, -1):
            for context in [context for context in self.customers if len(context) == length]:
                for word, customers in self.customers[context].items():
                    self.customers[context[1:]][word] += customers**0.3

    def discounted(self, context, customers):
        return self.discounts[len(context)][sum(customers >= floor for floor in (1.1, 2, 3))] * customers**0.3

    def probability(self, context, word):
        shorter = self.probability(context[1:], word) if context else 1 / len(self.words)
        if context not in self.customers:
            return shorter
        seated, concentration = self.customers[context], self.concentrations[len(context)]
        shared = concentration + sum(self.discounted(context, customers) for customers in seated.values())
        own = seated[word] - self.discounted(context, seated[word])
        return (own + shared * shorter) / (concentration + seated.total())

    def logprobs(self, lines):
        return [math.log(self.probability(*event)) for event in events(lines, self.order)]


def arpa_of(model):
    return b"".join(write_arpa(model)).decode()


def from_arpa(text, **options):
    return read_arpa([text.encode()], **options).model


def entries_of(arpa):
    """The log₁₀ probability and back-off of each n-gram of a tidy file."""
    rows = [line.split("\t") for line in arpa.split("\n") if "\t" in line]
    return {tuple(row[1].split(" ")): (float(row[0]), float(row[2]) if row[2:] else 0.0) for row in rows}


def backed_off_logprobs(entries, lines):
    def log10(context, word):
        if (*context, word) in entries:
            return entries[*context, word][0]
        return entries.get(context, (0, 0))[1] + log10(context[1:], word)

    known = [" ".join(word if (word,) in entries else "<unk>" for word in line.split()) for line in lines]
    return [log10(*event) * math.log(10) for event in events(known, max(map(len, entries)))]
