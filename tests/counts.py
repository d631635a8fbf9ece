"""Reads what `stat -j` prints."""
import json


def json_lines(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def stat(box, *arguments, **options):
    """The lines, and what was said on standard error."""
    said = box.tacho("stat", "-j", "-o", "counts", *arguments, **options).stderr
    return json_lines((box.path / "counts").read_text()), said


def values(lines):
    """Each event's count, or its mark."""
    counted = (line for line in lines if "event" in line)
    return {line["event"]: line["counter-value"] if "<" in line["counter-value"] else float(line["counter-value"])
            for line in counted}


def metrics(lines):
    return {line["metric-unit"].split()[-1]: float(line["metric-value"]) for line in lines if "metric-unit" in line}
