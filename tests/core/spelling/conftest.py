import random

import pytest

from wordprior.core.corpus import corpus_from
from wordprior.core.spelling.training import train


def _sentences():
    choose = random.Random(0).choice
    people = ["my mother", "the teacher", "a friend", "the doctor", "John", "our neighbour"]
    things = ["letter", "parcel", "message", "present", "picture"]
    for _ in range(150):
        yield f"I got a {choose(things)} from {choose(people)}."
        yield f"Please fill in the form and give it to {choose(people)}."
        yield f"It is important that the {choose(things)} is in the house."
        yield choose(["Hello, world!", "The shop is open all day.", "I don't know.", "It's a well-known cafe."])


@pytest.fixture(scope="session")
def prose():
    return corpus_from(list(_sentences()))


@pytest.fixture(scope="session")
def speller(prose):
    return train(prose).model
