"""Runs each cmocka program in this folder, from the project's root."""
import re
from pathlib import Path

import pytest
from harness import BUILD, ROOT


@pytest.mark.parametrize("name", sorted(source.stem for source in Path(__file__).parent.glob("*.c")))
def test_unit(box, name):
    box.env["TMPDIR"] = str(box.path)
    done = box.run(BUILD / "tests" / name, cwd=ROOT, status=None)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"PASSED\s*\] [1-9]", done.stderr)
