"""Making kafka-python's consumer or producer from a user's options."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from difflib import get_close_matches
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaConfigurationError, KafkaError

from wordtide.stream.errors import SettingsError
from wordtide.stream.sources.kafka_oauth import OAUTH_OPTIONS, TokenProvider

TIMEOUT_MS = 5000
DEFAULTS = {
    "client_id": "wordtide",
    "allow_auto_create_topics": False,
    "bootstrap_timeout_ms": TIMEOUT_MS,
    "metadata_max_age_ms": 30_000,
    "metrics_enabled": False,
    "reconnect_backoff_max_ms": 2000,
}


def _contains_abort_marker(_: Any, batch: Any) -> bool:
    return bool(batch.is_control_batch and getattr(next(batch, None), "abort", False))


# Compaction leaves a transaction's control batch empty, and kafka-python 3.0's own version of this
# method lets the StopIteration escape, at that offset, after every restart.
Fetcher.PartitionRecords._contains_abort_marker = _contains_abort_marker


def connect(kind: Any, options: Mapping[str, Any]) -> Any:
    """A `KafkaConsumer` or `KafkaProducer`, given those of the options that apply to it."""
    _check_names(options)
    own = DEFAULTS | {key: value for key, value in options.items() if key in kind.DEFAULT_CONFIG}
    if options.get("sasl_mechanism") == "OAUTHBEARER":
        own["sasl_oauth_token_provider"] = TokenProvider(options)
    with ExitStack() as on_failure:
        # A consumer that finds no broker leaves its network thread running, once for each attempt.
        def network(**config: Any) -> Any:
            client = kind.DEFAULT_CONFIG["kafka_client"](**config)
            on_failure.callback(client.close)
            return client

        try:
            connected = kind(**own, kafka_client=network)
        except (KafkaConfigurationError, AssertionError, OSError, TypeError, ValueError) as error:
            raise SettingsError(f"Kafka's client refuses its settings: {error}") from None
        on_failure.pop_all()
        return connected


def partitions_of(consumer: Any, topic: str) -> list[Any]:
    cluster = consumer._cluster  # the public call would wait for ever for a topic not seen yet
    if not cluster.partitions_for_topic(topic):
        try:
            consumer.end_offsets([TopicPartition(topic, 0)], TIMEOUT_MS)
        except KafkaError:
            if not cluster.partitions_for_topic(topic):  # or else it only lacks a leader
                raise
    numbers = cluster.partitions_for_topic(topic) or ()
    return [TopicPartition(topic, number) for number in sorted(numbers)]


def end_offsets(consumer: Any, partitions: Collection[Any]) -> dict[Any, int]:
    """Where those partitions end that have a leader. The client raises KeyError for any other."""
    cluster = consumer._cluster
    led = [each for each in partitions if cluster.leader_for_partition(each) not in (None, -1)]
    if len(led) < len(partitions):
        cluster.request_update()
    try:
        return dict(consumer.end_offsets(led, TIMEOUT_MS))
    except KeyError as error:  # it has lost its leader just now
        return end_offsets(consumer, set(led) - {error.args[0]})


def _check_names(options: Mapping[str, Any]) -> None:
    known = {*KafkaConsumer.DEFAULT_CONFIG, *KafkaProducer.DEFAULT_CONFIG, *OAUTH_OPTIONS}
    for key in sorted(options.keys() - known):
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(key, known, 1))
        raise SettingsError(f"kafka-python has no option called {key}{hint}")
