"""The arm64 cross build runs on an arm64 kernel."""


def test_cross_build_matches_the_native_one(box, guest):
    done = guest("uname -m; tacho --version; tacho --help >help", arm64=True)
    assert done.stdout == "aarch64\n" + box.tacho("--version").stdout
    assert (box.path / "help").read_text() == box.tacho("--help").stdout
