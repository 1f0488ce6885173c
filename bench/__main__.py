"""The command that runs the timed cases and prints one table."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from threadpoolctl import threadpool_limits

from bench import closes, everyday, fits, live, replays, workers
from bench.corpus import Corpus, dated, planted
from bench.timing import Bench, replay

TARGETS = [replays.headlines, replays.posts, replays.senses, fits.cold, fits.warm]
TARGETS += [live.kafka, closes.many, workers.workers]
TARGETS += [everyday.matching, replays.start, everyday.limits]
OTHERS = [live.firehose, everyday.formats, everyday.stored, everyday.python, replays.compare]
CASES = {case.__name__: case for case in TARGETS + OTHERS}
EXISTING = click.Path(exists=True, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--corpus", type=EXISTING, help="Messages whose text replaces the generated text.")
@click.option("--scale", default=1.0, type=click.FloatRange(0.01), help="Multiplies the sizes.")
@click.option("--repeats", default=3, type=click.IntRange(1), help="Runs to take the median of.")
@click.option("--peer-python", default=sys.executable, type=EXISTING, help="It has the peers.")
@click.option("--keep", type=EXISTING, help="A folder in which to leave the inputs and states.")
def main(
    cases: list[str],
    corpus: Path | None,
    scale: float,
    repeats: int,
    peer_python: Path,
    keep: Path | None,
) -> None:
    """Time wordtide beside its peers, in the cases named or else in all."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with TemporaryDirectory() as scratch, threadpool_limits(1, "blas"):
        bench = Bench(Corpus(corpus), keep or Path(scratch), scale, repeats, peer_python)
        # The first run fetches the encoder and compiles, which is paid only once.
        first = bench.file("first.jsonl", dated(planted(bench.corpus.texts(900), ["sick"]), days=9))
        replay(first, ["sick"], bench.folder / "first")
        click.echo("| Work | wordtide | Peer | Ratio | Target |\n|---|---|---|---|---|")
        for name in cases or CASES:
            for row in CASES[name](bench):
                click.echo(row)


if __name__ == "__main__":
    main()
