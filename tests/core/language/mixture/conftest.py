import pytest

from tests.core.language.mixture.texts import documents
from wordprior.core.corpus import corpus_from
from wordprior.core.language.maxent import training as maxent_training
from wordprior.core.language.mixture import training as mixture_training


@pytest.fixture(scope="package")
def trained():
    corpus, validation = corpus_from(documents(150)), corpus_from(documents(15, seed=1))
    return mixture_training.train(corpus, maxent_training.Settings("whitespace", topics=6), validation=validation)


@pytest.fixture(scope="package")
def mixture(trained):
    return trained.model


@pytest.fixture(scope="package")
def maxent(mixture):
    return mixture.maxent
