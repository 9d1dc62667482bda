import os

import pytest

os.environ["MPLBACKEND"] = "Agg"  # for the examples' own processes too


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
