import shutil

import pytest


@pytest.fixture
def root(tmp_path):
    """Too large to be left for pytest, which keeps the folders of three runs."""
    folder = tmp_path / "root"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)
