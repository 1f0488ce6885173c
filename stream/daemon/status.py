"""What every role shows the outside: health, readiness and figures about the process."""

import signal
import threading
import time

import structlog

from wordtide.stream.outputs.metrics import ServiceMetrics
from wordtide.stream.sources.polls import Source

STUCK_SECONDS = 3600  # far longer than the refits of a full watch list

log = structlog.get_logger()


class Status:
    """The main loop writes it, and the HTTP server's threads read it."""

    def __init__(self, public_url: str | None) -> None:
        self.metrics = ServiceMetrics(public_url)
        self.stopping = threading.Event()
        self._problems: dict[str, str | None] = {"source": "starting"}
        self._beat = time.monotonic()

    def stop_on_signals(self) -> None:
        """A second signal ends the process at once, which is just as safe for the state."""

        def stop(number: int, _: object) -> None:
            signal.signal(number, signal.SIG_DFL)
            self.stopping.set()

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)

    def beat(self, source: Source) -> None:
        self._beat = time.monotonic()
        self.metrics.source_up, self.metrics.lag_messages = not source.problem, source.lag
        self.report("source", source.problem)

    def report(self, part: str, problem: str | None) -> None:
        """Say what is wrong with a part, or None. Only changes are logged."""
        if problem != self._problems.get(part):
            self._problems = self._problems | {part: problem}
            if problem:
                log.warning("not ready", part=part, problem=problem)
            else:
                log.info("ready", part=part)

    def problems(self) -> list[str]:
        return [problem for problem in self._problems.values() if problem]

    def live(self) -> str | None:
        stuck = time.monotonic() - self._beat > STUCK_SECONDS
        return "the main loop is stuck" if stuck else None

    def ready(self) -> str | None:
        """Names the parts only: the causes may name hosts and paths, so they go to the log."""
        if self.stopping.is_set():
            return "stopping"
        failing = [part for part, problem in self._problems.items() if problem]
        return f"waiting for the {' and the '.join(failing)}" if failing else None
