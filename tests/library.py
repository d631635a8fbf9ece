"""Runs tests/tools/use_library.c, and reads its lines."""
from types import SimpleNamespace

from harness import BUILD

USER = BUILD / "tests/use_library"
POLL, THREAD, SIGNAL = range(3)
ADDRESS, LATENCY, DATA_SOURCE, STACK, SOURCE = (1 << bit for bit in range(5))


def parse(text):
    def value(word):
        try:
            return int(word) if word.isdigit() else float(word)
        except ValueError:
            return word

    return [SimpleNamespace(**{name: value(word) for name, _, word in (pair.partition("=") for pair in line.split())})
            for line in text.splitlines()]


def use(box, verb, subject, status=0, **settings):
    """The result's `lines` have a field for each NAME=VALUE. On a simulated machine, it runs there."""
    program = BUILD / "tests/machines/use_library-simulated" if "TACHO_MACHINE" in box.env else USER
    done = box.run(program, verb, subject, *(f"{name}={value}" for name, value in settings.items()), status=status)
    done.lines = parse(done.stdout)
    return done
