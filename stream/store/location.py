"""The lock that keeps a second owner out of a folder's state."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wordtide.stream.errors import StateError

LOCK_NAME = ".wordtide.lock"


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, however it dies."""
    lock = FileLock(folder / LOCK_NAME, blocking=False, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StateError(f"the state in {folder} is in use by another wordtide") from None
    except OSError as error:
        raise StateError(f"cannot keep state in {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
