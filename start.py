"""Sets up .venv with all that is needed, then starts the app or runs the tests.

python start.py [options of mlpviz]
python start.py test [options of pytest]
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(project: str) -> None:
    """Does nothing if the same requirements were installed before."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    receipt = VENV / f"installed {project}.txt"
    if receipt.exists() and receipt.read_bytes() == wanted:
        return
    if not Path(PYTHON).exists():
        venv.create(VENV, with_pip=True)
    # Python compiles what it imports anyway, which is a small part of PyTorch.
    pip = [PYTHON, "-m", "pip", "install", "--no-compile", "-r", "requirements.txt", "-e", project]
    subprocess.run(pip, cwd=ROOT, check=True)
    receipt.write_bytes(wanted)


def install_browser() -> None:
    """Debian's Chromium where that needs no password, and Playwright's own elsewhere."""
    if shutil.which("chromium-headless-shell") or shutil.which("chromium"):
        return
    release = Path("/etc/os-release")
    if release.exists() and "ID=debian" in release.read_text().splitlines() and os.geteuid() == 0:
        subprocess.run(["apt-get", "update"], check=True)
        subprocess.run(["apt-get", "install", "-y", "chromium-headless-shell"], check=True)
    else:
        subprocess.run(
            [PYTHON, "-m", "playwright", "install", "--with-deps", "chromium"], check=True
        )


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install(".[dev]")
        install_browser()
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-n", "2", "--dist=worksteal", *arguments[1:]], cwd=ROOT
        )
    install(".")
    return subprocess.call([PYTHON, "-m", "mlpviz", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up failed at: {' '.join(error.cmd)}")
    except KeyboardInterrupt:
        sys.exit(130)
