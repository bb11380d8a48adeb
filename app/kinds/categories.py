"""The `classifier`, `clusters` and `vectors` kinds."""

import numpy as np

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.classifier import ClassifierOptions
from wordprior.app.schemas.clusters import ClustersOptions
from wordprior.app.schemas.vectors import VectorsOptions
from wordprior.core.categories.classifier import Classifier
from wordprior.core.categories.clusters import Clusters
from wordprior.core.categories.points import PointClusters
from wordprior.core.text.strings import strings_from
from wordprior.core.training import Progress, Trained
from wordprior.core.vectors.model import WordVectors

_SAMPLE = "A naïve zzyzx, 北京."


def _train_classifier(options: ClassifierOptions, inputs: Inputs, progress: Progress) -> Trained[Classifier]:
    from wordprior.core.categories.classifier_training import train_classifier

    corpus = inputs.corpus(options.corpus)
    return train_classifier(corpus, progress, method=options.method, label_field=options.label_field, seed=options.seed)


def _warm_classifier(model: Classifier) -> None:
    texts = strings_from([_SAMPLE])
    model.probabilities(texts)
    model.reasons(texts, np.zeros(1, np.int64), np.ones(1, np.int64), 1)


def _train_clusters(options: ClustersOptions, inputs: Inputs, progress: Progress) -> Trained[Clusters]:
    from wordprior.core.categories.cluster_training import Settings, train_clusters
    from wordprior.core.nonparametric.mixture import Sampling

    discount = 0.0 if options.process == "dirichlet" else None
    sampling = Sampling(options.sweeps, options.max_clusters, options.concentration, discount, options.seed)
    settings = Settings(options.of, sampling, options.evidence, options.language, options.columns)
    return train_clusters(inputs.corpus(options.corpus), settings, progress)


def _warm_clusters(model: Clusters) -> None:
    if isinstance(model.components, PointClusters):
        model.assign_points([model.components.centre.tolist()])
    else:
        model.assign_texts(strings_from([_SAMPLE]))


def _train_vectors(options: VectorsOptions, inputs: Inputs, progress: Progress) -> Trained[WordVectors]:
    from wordprior.core.vectors.training import Settings, train_vectors

    settings = Settings(**options.model_dump(include=set(Settings._fields)))
    return train_vectors(inputs.corpus(options.corpus), settings, progress)


def _warm_vectors(model: WordVectors) -> None:
    model.embed(strings_from([_SAMPLE]))
    model.nearest(model.vectors[0], np.zeros(0, np.int32), 1)


KINDS = (
    Kind(
        name="classifier",
        summary="Learns from labelled documents to label new ones, and shows the words that decided.",
        options=ClassifierOptions,
        model=Classifier,
        train=_train_classifier,
        verbs=("classify",),
        warm=_warm_classifier,
        demos=(Demo("python-classifier", {"corpus": "python-docstrings"}),),
    ),
    Kind(
        name="clusters",
        summary="Groups documents, words or rows of numbers, and finds for itself how many groups there are.",
        options=ClustersOptions,
        model=Clusters,
        train=_train_clusters,
        verbs=("assign",),
        warm=_warm_clusters,
        hide=Clusters.without,
        demos=(Demo("python-clusters", {"corpus": "python-docstrings"}),),
    ),
    Kind(
        name="vectors",
        summary="Learns a vector for each word, to find words of like meaning and to embed texts.",
        options=VectorsOptions,
        model=WordVectors,
        train=_train_vectors,
        verbs=("neighbors", "embed"),
        warm=_warm_vectors,
        demos=(Demo("python-vectors", {"corpus": "python-docstrings"}),),
    ),
)
