"""What a user could pick instead. Each runs in a process of its own, which never imports wordtide.

    python bench/peers.py NAME ARGUMENT...

Those that leave something out of their time print its wall and CPU seconds. All can be had by

    pip install bertopic river tomotopy vaderSentiment "kafka-python[crc32c,lz4]"

in an environment of their own, since BERTopic's encoder needs PyTorch and an older `tokenizers`.
"""

import json
import re
import sys
import time
from collections import Counter
from pathlib import Path

MISSING = 3  # the exit status when the peer is not installed


def loop(path: str, watch: str) -> None:
    """Count the watched words, and nothing else."""
    watched, tokens, counts = set(watch.split(",")), re.compile(r"\w+").findall, Counter()
    with Path(path).open(encoding="utf-8") as lines:
        for line in lines:
            if found := watched.intersection(tokens(json.loads(line)["text"].lower())):
                counts.update(found)


def river(path: str) -> None:
    """Predict each message, then learn from it if VADER's score is strong."""
    from river import feature_extraction, linear_model
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer()
    bag, learner = feature_extraction.BagOfWords(), linear_model.PAClassifier()
    with Path(path).open(encoding="utf-8") as lines:
        for line in lines:
            text = json.loads(line)["text"]
            features, score = bag.transform_one(text), vader.polarity_scores(text)["compound"]
            learner.predict_one(features)
            if abs(score) >= 0.25:
                learner.learn_one(features, score > 0)


def tomotopy(path: str, senses: str) -> None:
    """It is told the number of senses, and may use every core."""
    from tomotopy import DTModel

    slices = json.loads(Path(path).read_text())
    wall, cpu = time.perf_counter(), time.process_time()
    model = DTModel(k=int(senses), t=len(slices), seed=0)
    for number, contexts in enumerate(slices):
        for words in contexts:
            model.add_doc(words, timepoint=number)
    model.train(1000)
    print(time.perf_counter() - wall, time.process_time() - cpu)


def bertopic(path: str) -> None:
    """The second of two fits, since the first compiles UMAP."""
    import numpy as np
    from bertopic import BERTopic

    given = np.load(path)
    for _ in range(2):
        wall, cpu = time.perf_counter(), time.process_time()
        BERTopic().fit(given["texts"].tolist(), given["vectors"])
    print(time.perf_counter() - wall, time.process_time() - cpu)


def topics(path: str, watch: str) -> None:
    """Each word's messages, encoded and clustered by BERTopic's defaults, with one shared encoder.

    Imports and a small first fit are left out of the time, since they compile UMAP.
    """
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer

    def fit(words: list[str], most: int | None) -> None:
        encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
        uses = {word: [] for word in words}
        for line in Path(path).read_text("utf-8").splitlines()[:most]:
            text = json.loads(line)["text"]
            for word in uses.keys() & re.findall(r"\w+", text.lower()):
                uses[word].append(text)
        for texts in uses.values():
            BERTopic(embedding_model=encoder).fit(texts)

    words = watch.split(",")
    fit(words[:1], 200 * len(words))
    wall, cpu = time.perf_counter(), time.process_time()
    fit(words, None)
    print(time.perf_counter() - wall, time.process_time() - cpu)


def poll(topic: str, count: str, options: str) -> None:
    """Fetch every record and look at none. Short polls spare it the client's sleeps."""
    from kafka import KafkaConsumer, TopicPartition

    settings = {k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(options).items()}
    consumer, left = KafkaConsumer(**settings), int(count)
    consumer.assign([TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)])
    while left > 0:
        left -= sum(map(len, consumer.poll(5).values()))


if __name__ == "__main__":
    try:
        globals()[sys.argv[1]](*sys.argv[2:])
    except ModuleNotFoundError as error:
        print(error.name)
        sys.exit(MISSING)
