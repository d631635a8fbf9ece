"""Runs scripts as root in the lab's emulated guests. A boot takes 5 to 10 s: check much in each."""
import os
import platform
import shutil

import pytest
from harness import ROOT, TACHO, WORKLOADS, need, need_shared

ARM64_TACHO = ROOT / "build-arm64/tacho"
TIMEOUT_SECONDS = 600


class Guest:
    def __init__(self, box):
        self.box = box
        self.lab = need_shared("lab")
        if platform.machine() != "x86_64":
            pytest.skip("the lab needs an x86-64 host")
        need("qemu-system-x86_64", "qemu-system-aarch64", "cpio")

    def __call__(self, script, arm64=False, modules="", packages="", cpus=None, status=0):
        """Runs `script` under `bash -e` in the box's folder, with `tacho` on PATH."""
        if arm64:
            self.need_arm64()
        programs = self.box.path / "guest-bin"
        programs.mkdir(exist_ok=True)
        shutil.copy(ARM64_TACHO if arm64 else TACHO, programs)
        (programs / "script").write_text(f'export PATH="$PWD/guest-bin:$PATH" LC_ALL=C\n{script}\n')
        options = ["--arm64"] * arm64 + (["--cpus", cpus] if cpus else [])
        # The real HOME, where the lab keeps its kernels.
        env = {**os.environ, "GUEST_MODULES": modules, "GUEST_PACKAGES": packages,
               "GUEST_TIMEOUT": str(TIMEOUT_SECONDS)}
        return self.box.run(self.lab / "guest", *options, "--", "bash", "-e", "guest-bin/script",
                            env=env, status=status, timeout=2 * TIMEOUT_SECONDS)

    def build_arm64(self, output, source, *flags):
        """Compiles a file in the box's folder or in tests/workloads into a static arm64 program."""
        self.need_arm64()
        source = source if (self.box.path / source).exists() else WORKLOADS / source
        self.box.run(ROOT / "tools/arm64-cc", "-O2", "-Wl,--build-id", f"-I{WORKLOADS}", source, *flags,
                     "-o", output, env=os.environ)
        return f"./{output}"

    @staticmethod
    def need_arm64():
        if not ARM64_TACHO.exists():
            pytest.skip("needs `make arm64`")
