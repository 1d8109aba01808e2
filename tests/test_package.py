import subprocess
import sys
import tomllib
import zipfile

from benchmarks.harness import ROOT


def test_requirements_are_the_packages_with_torch_pinned():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    required = (ROOT / "requirements.txt").read_text().split()
    assert set(declared) ^ set(required) == {"torch>=2.10", "torch==2.13.0"}


def test_the_wheel_holds_the_whole_app(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    ask = "from mlpviz.launcher import app_script; print(app_script())"
    found = subprocess.check_output([sys.executable, "-c", ask], cwd=tmp_path, text=True)
    assert found.strip() == str(tmp_path / "mlpviz/site/app.py")
    for path in [*ROOT.glob("pages/*.py"), ROOT / ".streamlit/config.toml"]:
        assert (tmp_path / "mlpviz/site" / path.relative_to(ROOT)).exists()
    for path in ROOT.glob("mlpviz/web/*"):
        assert (tmp_path / path.relative_to(ROOT)).exists()
