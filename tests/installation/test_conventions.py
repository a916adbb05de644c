"""What GNU Radio's own tools expect of an out-of-tree module."""

import ast
import shutil
import subprocess

import pytest
import yaml

from paths import ROOT


@pytest.mark.skipif(not shutil.which("gr_modtool"), reason="needs gr_modtool")
def test_gr_modtool_recognises_the_tree(tmp_path):
    # A copy of what it reads, since it would search the whole of .venv for a build folder.
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    (tmp_path / "python").mkdir()
    said = subprocess.check_output(["gr_modtool", "info", "--python-readable"], cwd=tmp_path, text=True, timeout=60)
    assert ast.literal_eval(said.splitlines()[-1])["modname"] == "amrclassify"


def test_cgran_can_read_the_manifest():
    header, description = (ROOT / "MANIFEST.md").read_text(encoding="utf-8").split("---", 1)
    fields = yaml.safe_load(header)
    # CGRAN joins the lists with commas, and treats the version as text, which a bare 3.10 would not be.
    assert all(isinstance(fields[key], list) for key in ("tags", "author", "copyright_owner", "dependencies"))
    assert "3.10" in fields["gr_supported_version"] and fields["brief"] and description.strip()
    assert f'license = "{fields["license"]}"' in (ROOT / "pyproject.toml").read_text(encoding="utf-8")
