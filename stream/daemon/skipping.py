"""Says why, when a stream goes on and none of it can be used."""

from collections import Counter
from collections.abc import Mapping

from wordtide.stream.sources import framing
from wordtide.stream.sources.decoder import NOT_JSON, NOT_UTF8
from wordtide.stream.sources.fields.roles import BAD_TIME, NO_TEXT

FUTURE = "future"
# Records in a row that make a problem: from the start, and once some could be used.
FROM_THE_START, LATER = 3, 1000

CAUSES = {
    NO_TEXT: "they have no text field. Name it with --text-field",
    BAD_TIME: "they have no time that can be read. See --time-field, --time-unit and --day-first",
    FUTURE: "they are dated over a day ahead. Check --time-unit and the producer's clock",
    NOT_JSON: "they are not JSON objects",
    NOT_UTF8: "they are not UTF-8",
    framing.NO_REGISTRY: "they are Avro or Protobuf. For Avro, give --schema-registry",
    framing.UNKNOWN_SCHEMA: "the schema registry does not have their schema",
    framing.BAD_AVRO: "they do not fit their Avro schema. Check --schema-registry",
    framing.PROTOBUF: "they are Protobuf, which cannot be read. Send Avro, JSON or plain text",
}


class Skipping:
    def __init__(self) -> None:
        self._reasons: Counter[str] = Counter()  # since the last batch that had a message
        self._patience = FROM_THE_START

    def observe(self, messages: int, reasons: Mapping[int, str]) -> None:
        if messages:
            self._reasons.clear()
            self._patience = LATER
        else:
            self._reasons.update(reasons.values())

    @property
    def problem(self) -> str | None:
        if self._reasons.total() < self._patience:
            return None
        ((reason, _),) = self._reasons.most_common(1)
        return f"The latest records were all skipped: {CAUSES.get(reason, reason)}."
