"""What every role shows the outside: health, readiness and figures about the process."""

import signal
import threading
import time
from collections.abc import Callable, Mapping

import structlog

from wordtide.stream.outputs.metrics import ServiceMetrics
from wordtide.stream.sources.polls import Source

STUCK_SECONDS = 3600  # far longer than any poll takes
# A problem with any other part leaves the process ready, since a twin would do no better.
VITAL_PARTS = ("source", "records", "uses topic", "clock", "store")

Problems = Mapping[str, str | None]  # by part: a sentence for the user, or None if all is well

log = structlog.get_logger()


class Status:
    """The main loop and its commits write it, and the HTTP server's threads read it."""

    def __init__(self, public_url: str | None, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self.metrics = ServiceMetrics(public_url)
        self.stopping = threading.Event()
        self._problems: dict[str, str | None] = {"source": "The daemon is starting."}
        self._beat, self._reporting = time.monotonic(), threading.Lock()

    def stop_on_signals(self) -> None:
        """A second signal ends the process at once, which is just as safe for the state."""

        def stop(number: int, _: object) -> None:
            signal.signal(number, signal.SIG_DFL)
            self.stopping.set()

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)

    def beat(self, source: Source, problems: Problems) -> None:
        self._beat = time.monotonic()
        self.metrics.source_up, self.metrics.lag_messages = not source.problem, source.lag
        for part, problem in {"source": source.problem, **problems}.items():
            self.report(part, problem)

    def report(self, part: str, problem: str | None) -> None:
        """Say what is wrong with a part, or None. Only changes are logged."""
        if part in self._problems and problem == self._problems[part]:
            return
        if problem:
            log.warning(
                "not ready" if part in VITAL_PARTS else "problem", part=part, problem=problem
            )
        elif part in self._problems:
            log.info("ready", part=part)
        with self._reporting:
            self._problems = self._problems | {part: problem}
            self.metrics.problems = {part: bool(said) for part, said in self._problems.items()}

    def problems(self) -> list[str]:
        return [self._redact(problem) for problem in self._problems.values() if problem]

    def live(self) -> str | None:
        stuck = time.monotonic() - self._beat > STUCK_SECONDS
        return "the main loop is stuck" if stuck else None

    def ready(self) -> str | None:
        """Names the parts only: the causes may name hosts and paths."""
        if self.stopping.is_set():
            return "stopping"
        failing = [part for part in VITAL_PARTS if self._problems.get(part)]
        return f"waiting for the {' and the '.join(failing)}" if failing else None
