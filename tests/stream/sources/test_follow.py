import json
import os
import shutil

import pytest
from xopen import xopen

from wordtide.stream.sources import follow
from wordtide.stream.sources.follow import FollowedFile, StandardInput


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(follow, "LINGER_SECONDS", 0.01)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "posts.jsonl"


def lines(first, last):
    return [b'{"n": %d}' % number for number in range(first, last)]


def append(path, records, changed=None):
    with path.open("ab") as file:
        file.writelines(record + b"\n" for record in records)
    if changed:
        os.utime(path, (changed, changed))


def drain(source):
    """The records up to the present end, and the position after them."""
    values, position = [], {}
    while (poll := source.poll()) and not source.problem:
        values += poll.values
        position |= poll.position(len(poll.values))
        if poll.read_until:
            break
    return values, json.loads(json.dumps(position))


def test_a_file_is_waited_for_and_a_line_is_read_only_once_it_is_whole(path):
    source = FollowedFile(path, {})
    assert drain(source)[0] == []
    assert "Cannot read" in source.problem
    path.write_bytes(b'{"n": 0}\n\n \r\n{"n": {"m": 1}')
    assert drain(source)[0] == lines(0, 1)
    append(path, [b"}"])
    assert drain(source)[0] == [b'{"n": {"m": 1}}']


def test_a_last_object_without_a_newline_is_read_once(path):
    path.write_bytes(b"\n".join(lines(0, 2)))
    values, position = drain(FollowedFile(path, {}))
    assert values == lines(0, 2)
    append(path, [b"", *lines(2, 3)])
    assert drain(FollowedFile(path, position))[0] == lines(2, 3)


@pytest.mark.parametrize("count", [1, 4, 10])
def test_a_restart_resumes_after_any_record_and_numbers_on(path, count):
    append(path, lines(0, 10))
    position = FollowedFile(path, {}).poll().position(count)
    poll = FollowedFile(path, position).poll()
    assert poll.values == lines(count, 10)
    assert poll.offsets.tolist() == list(range(count + 1, 11))


def test_a_renamed_file_is_read_until_its_writer_moves_to_the_new_one(path):
    append(path, lines(0, 2))
    source, old = FollowedFile(path, {}), path.with_name("elsewhere")
    drain(source)
    path.rename(old)
    path.touch()
    append(old, lines(2, 3))
    assert drain(source)[0] == lines(2, 3)
    append(old, lines(3, 4))
    append(path, lines(4, 6))
    assert drain(source)[0] == lines(3, 6)


def test_rotations_while_stopped_are_read_in_order(path):
    append(path.with_name("posts.jsonl.3"), lines(90, 95), changed=1000)
    append(path, lines(0, 2))
    _, position = drain(FollowedFile(path, {}))
    append(path, lines(2, 4), changed=2000)
    path.rename(path.with_name("posts.jsonl.2"))
    append(path.with_name("posts.jsonl.1"), lines(4, 6), changed=3000)
    append(path.with_name("posts.jsonl.bak"), lines(80, 85), changed=3500)
    append(path, lines(6, 8))
    assert drain(FollowedFile(path, position))[0] == lines(2, 8)


@pytest.mark.parametrize("new_lines", [1, 50])
def test_copy_and_truncate_loses_nothing_even_if_the_file_outgrows_its_old_size(path, new_lines):
    append(path, lines(0, 5))
    source = FollowedFile(path, {})
    drain(source)
    append(path, lines(5, 7))
    shutil.copy(path, path.with_name("posts.jsonl-20240101"))
    os.truncate(path, 0)
    append(path, lines(7, 7 + new_lines))
    assert drain(source)[0] == lines(5, 7 + new_lines)


def test_a_truncated_file_is_read_from_its_start(path):
    append(path, lines(0, 5))
    source = FollowedFile(path, {})
    drain(source)
    os.truncate(path, 0)
    append(path, lines(5, 6))
    assert drain(source)[0] == lines(5, 6)


def test_a_file_replaced_by_a_longer_copy_is_not_read_twice(path):
    append(path, lines(0, 5))
    source = FollowedFile(path, {})
    drain(source)
    append(path.with_name("saved"), lines(0, 7))
    path.with_name("saved").replace(path)
    assert drain(source)[0] == lines(5, 7)


@pytest.mark.parametrize("suffix", ["gz", "zst", "deleted"])
def test_two_rotations_while_stopped_skip_no_file_once_ours_is_compressed(path, suffix):
    with xopen(oldest := path.with_name("posts.jsonl.3.gz"), "wb") as packed:
        packed.write(b"\n".join(lines(90, 95)))
    os.utime(oldest, (500, 500))
    append(path, lines(0, 2), changed=1000)
    _, position = drain(FollowedFile(path, {}))
    append(path, lines(2, 4))
    append(path.with_name("posts.jsonl.1"), lines(4, 6), changed=3000)
    with xopen(path.with_name(f"posts.jsonl.2.{suffix}"), "wb") as packed:
        packed.write(path.read_bytes())
    path.unlink()
    append(path, lines(6, 8))
    assert drain(FollowedFile(path, position))[0] == lines(4 if suffix == "deleted" else 2, 8)


@pytest.mark.parametrize("saved", ["in place", "by renaming", "while stopped"])
@pytest.mark.parametrize(
    "kept",
    [lines(3, 20), [b'{"n": "longer"}', *lines(1, 20)], lines(0, 19), lines(0, 17) + lines(18, 20)],
)
def test_an_edit_that_moves_or_removes_the_last_line_read_repeats_nothing(path, kept, saved):
    append(path, lines(0, 20))
    _, position = drain(source := FollowedFile(path, {}))
    if saved == "by renaming":
        path.unlink()
    else:
        os.truncate(path, 0)
        assert drain(source)[0] == []
    append(path, kept + lines(20, 23))
    source = FollowedFile(path, position) if saved == "while stopped" else source
    assert drain(source)[0] == lines(20, 23)


def test_a_new_file_that_shares_one_line_with_the_old_is_read_whole(path):
    append(path, [*lines(0, 5), b"{}"])
    _, position = drain(FollowedFile(path, {}))
    path.unlink()
    append(path, records := [*lines(5, 7), b"{}", *lines(7, 9)])
    assert drain(FollowedFile(path, position))[0] == records


def test_an_endless_line_is_cut_short_and_its_neighbours_survive(path, monkeypatch):
    monkeypatch.setattr(follow, "BLOCK_BYTES", 64)
    append(path, [*lines(0, 20), b"x" * 1000])
    values, position = drain(FollowedFile(path, {}))
    assert values == [*lines(0, 20), b"x" * 64]
    append(path, lines(20, 22))
    assert drain(FollowedFile(path, position))[0] == lines(20, 22)


def test_standard_input_joins_split_lines_and_ends_with_the_pipe():
    reading, writing = os.pipe()
    source = StandardInput({}, reading)
    os.write(writing, b'{"n": 0}\n{"n"')
    assert drain(source)[0] == lines(0, 1)
    os.write(writing, b": 1}\nunfinished")
    os.close(writing)
    assert drain(source)[0] == [*lines(1, 2), b"unfinished"]
    assert source.poll() is None
    os.close(reading)
