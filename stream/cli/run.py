"""`wordtide run`, the daemon, and `wordtide test-alert`, which tries its webhooks."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from wordtide.stream.cli.options import (
    REPLAY_ONLY,
    command,
    read_watch,
    setting_options,
    settings_from,
    watch_file,
)
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.errors import SettingsError


@command()
@setting_options(RunSettings, without=REPLAY_ONLY)
def run(**values: Any) -> None:
    """Follow Kafka, a file or standard input; serve metrics and pages; send alerts."""
    settings, path = settings_from(values, RunSettings), watch_file()
    from wordtide.stream.daemon.process import run_daemon

    run_daemon(settings, partial(read_watch, path) if path else None)


@command("test-alert")
@setting_options(RunSettings, only=("webhook", "slack_webhook", "public_url"))
def send_test_alert(
    webhook: Sequence[str], slack_webhook: Sequence[str], public_url: str | None
) -> None:
    """Send a made-up alert to every webhook, and say how each answered."""
    from wordtide.stream.outputs.specimen import specimen
    from wordtide.stream.outputs.targets import read_targets

    if not (targets := read_targets(webhook, slack_webhook)):
        raise SettingsError("give --webhook or --slack-webhook, or a --config that has them")
    failures = [target.send(specimen(), public_url) for target in targets]
    for target, failure in zip(targets, failures, strict=True):
        click.echo(f"{target.key}: {f'failed ({failure.cause})' if failure else 'delivered'}")
    if any(failures):
        raise SystemExit(1)
