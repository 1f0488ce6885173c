"""Stored state of each format. `python -m tests.formats` writes today's, once, for its release.

Each file is the state that a daemon left after reading `READ`, with `FLAGS` and its first sense
named "bird". A released format's file is never rewritten.
"""

import json
import lzma
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.streams import WORD, planted_stream
from wordtide.stream.records import STATE_FILE
from wordtide.stream.store.curation import name_sense
from wordtide.stream.store.schema import FORMAT
from wordtide.stream.store.store import Store

FOLDER = Path(__file__).parent / "stream" / "store" / "formats"
STREAM = planted_stream(14, 8, uses=16, others=4, share=0.5)
READ, UNREAD = STREAM[:230], STREAM[230:]
# With the usual retention, what a daemon makes of a file would depend on the file's age.
FLAGS = ["--stdin", "--watch", WORD, "--slice", "1d", "--window", "8", "--retention", "99999d"]


def versions():
    return sorted(int(path.name.split(".")[0]) for path in FOLDER.glob("*.db.xz"))


def unpack(version, folder):
    folder.mkdir(exist_ok=True)
    (folder / STATE_FILE).write_bytes(lzma.decompress((FOLDER / f"{version}.db.xz").read_bytes()))
    return folder


def as_lines(messages):
    return "".join(json.dumps(message) + "\n" for message in messages).encode()


def write(target):
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-c", "from wordtide.stream.cli.main import main; main()"]
        flags = [*FLAGS, "--state", folder, "--listen", "127.0.0.1:0"]
        subprocess.run([*command, "run", *flags], input=as_lines(READ), check=True)
        with Store(folder) as store:
            name_sense(store.database, WORD, 1, "bird")
        with closing(sqlite3.connect(Path(folder, STATE_FILE))) as database:
            database.execute("VACUUM")
        target.write_bytes(lzma.compress(Path(folder, STATE_FILE).read_bytes()))


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else FOLDER / f"{FORMAT}.db.xz")
