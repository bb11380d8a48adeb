"""Made-up documents on known topics."""

import numpy as np

TOPICS = {
    "fruit": "apple pear plum cherry grape melon lemon peach mango berry orchard ripe",
    "music": "piano violin cello flute drum chord melody rhythm choir opera tempo sonata",
    "ocean": "whale shark coral tide wave reef sailor harbour anchor dolphin lagoon squid",
}
COMMON = "the of and a in it was very thing people today other"


def documents(count, seed=0, length=10, purity=0.6):
    """Each word is from the document's topic with probability `purity`, and else a common one."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        label = list(TOPICS)[number % len(TOPICS)]
        own, common = random.choice(TOPICS[label].split(), length), random.choice(COMMON.split(), length)
        text = " ".join(np.where(random.random(length) < purity, own, common))
        rows.append({"id": f"d{number}", "text": text, "label": label})
    return rows


def topic_of(word):
    return next((topic for topic, words in TOPICS.items() if word in words.split()), None)
