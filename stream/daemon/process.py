"""The daemon's parts, started and stopped in order."""

import ctypes
import gc
import platform
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

import structlog

from wordtide.stream.daemon.committing import RETRY_SECONDS
from wordtide.stream.daemon.envelopes import COUNTING_SHARD, shard_of
from wordtide.stream.daemon.logs import configure_logs, redactor
from wordtide.stream.daemon.service import Service, Session
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.shard import Shard
from wordtide.stream.daemon.single import Single
from wordtide.stream.daemon.status import Status
from wordtide.stream.daemon.watching import ReadWords, WatchList
from wordtide.stream.errors import StateError, WordtideError
from wordtide.stream.outputs.exposition import Exposition
from wordtide.stream.outputs.targets import read_targets
from wordtide.stream.outputs.webhooks import Deliverer
from wordtide.stream.records import MEMORY
from wordtide.stream.store.discoveries import chosen
from wordtide.stream.store.outbox import Outbox
from wordtide.stream.store.picks import Picks
from wordtide.stream.store.store import FencedError, Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.adoption import adopt, with_stored_language
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.tracking.polarity_inputs import PolarityInputs
from wordtide.stream.tracking.preloading import preload
from wordtide.stream.web.server import serve

M_ARENA_MAX = -8

log = structlog.get_logger()


def run_daemon(settings: RunSettings, read_words: ReadWords | None) -> None:
    redact = redactor(settings.secrets())
    configure_logs(settings.log_format, redact)
    _tune_memory()
    try:
        Process(settings, read_words, redact).run()
    except WordtideError as error:
        raise type(error)(redact(str(error))) from None
    except Exception:
        log.exception("crashed")
        raise SystemExit(1) from None
    log.info("stopped")


def _tune_memory() -> None:
    # Each record is a few short-lived objects, which would set off collections all the time.
    gc.set_threshold(20_000)
    gc.freeze()  # a full collection stops every thread, so spare it all that is imported
    # glibc gives each thread its own heap, and every one of them would grow to a refit's peak.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


class Process:
    def __init__(
        self, settings: RunSettings, read_words: ReadWords | None, redact: Callable[[str], str]
    ) -> None:
        self._settings, self._status = settings, Status(settings.public_url, redact)
        self._watch_list = WatchList(settings.watch, read_words, may_be_empty=settings.discover)
        self._targets = read_targets(settings.webhook, settings.slack_webhook)

    def run(self) -> None:
        self._status.stop_on_signals()
        with ExitStack() as stack:
            if self._settings.role == "router":
                from wordtide.stream.daemon.router import Router

                if self._settings.discover:
                    picks = Picks(str(self._settings.state))
                    self._watch_list.include(stack.enter_context(closing(picks)))
                self._serve(None, stack)
                Router(self._settings, self._status, self._watch_list).run()
            else:
                self._track(
                    stack.enter_context(Store(str(self._settings.state), owner=True)), stack
                )

    def _track(self, store: Store, stack: ExitStack) -> None:
        self._settings = settings = with_stored_language(self._settings, store)
        self._resources = settings.resources()
        adopt(settings, store, self._resources)
        views = Views(store)
        self._watch_list.include(partial(chosen, store, "watch"))
        if settings.role == "single":
            self._status.metrics.messages = views.counts()
        else:
            self._status.metrics.owns = lambda word: False
        self._serve(views, stack)
        deliverer = self._deliver(store, stack)
        # Loading holds the interpreter's lock, so during a close it would stall scrapes.
        preload(self._resources, PolarityInputs(settings).lexicon, settings.embeddings)
        self._run_sessions(store)
        if not self._status.stopping.is_set():
            deliverer.finish()

    def _serve(self, views: Views | None, stack: ExitStack) -> None:
        settings, metrics = self._settings, Exposition(views, self._status.metrics)
        server = serve(
            settings.listen, views, metrics, self._status, settings.public_url, settings.token
        )
        stack.callback(server.stop)
        host = settings.listen.rpartition(":")[0]
        url = f"http://{host}:{server.port}/"
        log.info("started", role=settings.role, url=url, edit_url=server.editing_link)

    def _deliver(self, store: Store, stack: ExitStack) -> Deliverer:
        outbox, public_url = Outbox(store.database), self._settings.public_url
        deliverer = Deliverer(outbox, self._targets, self._status.metrics, public_url)
        deliverer.start()
        stack.callback(deliverer.stop)
        return deliverer

    def _run_sessions(self, store: Store) -> None:
        """After a failed read, memory may be half updated, so start again from what is stored."""
        status = self._status
        while not status.stopping.is_set():
            try:
                return Service(self._session(store), self._settings, status, self._watch_list).run()
            except StateError as error:
                replaced = isinstance(error, FencedError) and self._settings.role == "single"
                if replaced or self._settings.stdin or status.stopping.is_set():
                    raise
                status.report("store", str(error))
                if self._settings.role == "worker":
                    status.metrics.messages = None
                    log.info("all shards released")
                status.stopping.wait(RETRY_SECONDS)
        return None

    def _session(self, store: Store) -> Session:
        settings = replace(self._settings, watch=self._watch_list.words)
        if settings.role == "single":
            store.divide(1)
            return Single(settings, partial(self._open_shard, store))
        from wordtide.stream.daemon.worker import Worker

        worker = Worker(settings, partial(self._open_shard, store), store)
        self._status.metrics.owns = worker.owns
        return worker

    def _open_shard(self, store: Store, number: int, words: Sequence[str]) -> Shard:
        settings = replace(self._settings, watch=self._watch_list.words)
        targets = [target.key for target in self._targets]
        make: Callable[..., Engine] = Engine
        if settings.discover and number == shard_of(MEMORY, store.meta("shards")):
            from wordtide.stream.discovery.live import DiscoveringEngine, Limits

            limits = settings.discover_memory, settings.discover_places, settings.discover_alerts
            make = partial(DiscoveringEngine, limits=Limits(*limits))
        engine = make(settings, store, self._resources, targets=targets, shard=number, words=words)
        refit_seconds = self._status.metrics.refit_seconds
        return Shard(engine, settings, refit_seconds, counting=number == COUNTING_SHARD)
