"""A sample feed: the State of the Union addresses, sent to Kafka as if they were spoken now.

It takes the daemon's own settings, and plays one decade in each of the daemon's slices.
"""

import json
import time
from typing import Any

import polars as pl
from kafka import KafkaProducer

from wordtide.stream.cli.options import command, setting_options, settings_from
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.records import wall_clock
from wordtide.stream.replay.demo import sentences
from wordtide.stream.slices import iso
from wordtide.stream.sources.kafka_client import connect


@command()
@setting_options(RunSettings)
def feed(**values: Any) -> None:
    settings = settings_from(values, RunSettings)
    producer, width = connect(KafkaProducer, settings.kafka_options()), settings.width
    addresses = sentences().with_columns(pl.col("time").cast(pl.Int64)).sort("time", "id")
    first_year = addresses["time"][0] // 10 * 10
    start = width.start(width.number(wall_clock()) + 1)
    for message in addresses.iter_rows(named=True):
        due = start + (message["time"] - first_year) * width.length // 10
        time.sleep(max(due - wall_clock(), 0) / 1e6)
        producer.send(settings.topic, json.dumps(message | {"time": iso(due)}).encode())
    producer.close()


if __name__ == "__main__":
    feed()
