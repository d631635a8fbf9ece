"""Reads what `tacho trace` and strace print, and knows what tests/workloads/calls.c does."""
import json
import re

ROW = re.compile(r"^   (\w+) +(\d+) +(\d+) +([\d.]+) +([\d.]+) +([\d.]+) +([\d.]+) +([\d.]+)%$", re.M)


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def calls_in(text, name=None):
    return [entry for entry in objects(text) if entry["type"] == "call" and name in (None, entry["name"])]


def opened_in(text):
    return [call["arguments"]["filename"] for call in calls_in(text, "openat") if call["arguments"]]


def between_marks(items, name_of):
    first, last = [place for place, item in enumerate(items) if name_of(item) == "sched_yield"]
    return items[first + 1:last]


def rows_in(text):
    return {name: (int(calls), int(errors), *map(float, times)) for name, calls, errors, *times in ROW.findall(text)}


def assert_known_calls(text, folder):
    """For `calls all`, on any architecture."""
    lines = re.sub(r" += ", " = ", text)
    for expected in [
        r'openat\(dfd: CWD, filename: "made", flags: RDWR\|CREAT\|TRUNC\|(LARGEFILE\|)?NOFOLLOW\|CLOEXEC, mode: 0640\) = 3<FOLDER/made>',
        r'openat\(dfd: CWD, filename: "\.", flags: RDONLY\|(LARGEFILE\|)?DIRECTORY\) = 4<FOLDER>',
        r"pread64\(fd: 3<FOLDER/made>, buf: 0x\w+, count: 3, pos: 5000000000\) = 0",
        r"dup3\(oldfd: 3<FOLDER/made>, newfd: 67, flags: CLOEXEC\) = 67<FOLDER/made>",
        r"fsync\(fd: 67<FOLDER/moved>\) = 0",
        r'readlinkat\(dfd: 4<FOLDER>, pathname: "link", buf: "moved", bufsiz: 64\) = 5',
        r"close\(fd: 3<FOLDER/moved \(deleted\)>\) = 0",
        r"close\(fd: 3\) = -1 EBADF \(Bad file descriptor\)",
        r"pipe2\(fildes: \[5, 6\], flags: NONBLOCK\) = 0",
        r"read\(fd: 5<pipe:\[\d+\]>, buf: 0x\w+, count: 1\) = -1 EAGAIN",
        r"kill\(pid: \d+, sig: USR1\) = 0",
        r"bind\(fd: 9<socket:\[\d+\]>, umyaddr: \{127\.0\.0\.1:0\}, addrlen: 16\) = 0",
        r"sendmsg\(fd: 9<socket:\[\d+\]>, msg: \{127\.0\.0\.1:[1-9]\d+\}, flags: NOSIGNAL\) = 1",
        r"connect\(fd: 10<socket:\[\d+\]>, uservaddr: \{nobody-listens\}, addrlen: 110\) = -1 ENOENT",
        r"exit_group\(\) = \?",
    ]:
        assert re.search(expected.replace("FOLDER", folder), lines), f"{expected}\n{lines}"
