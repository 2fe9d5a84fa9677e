import pytest
from folder_node import FolderNode


@pytest.fixture
def node(tmp_path):
    return FolderNode(tmp_path / "node")
