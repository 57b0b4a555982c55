import pytest

from bnlang import formats


@pytest.fixture
def read(tmp_path):
    """The net and the notes of a file with this extension and text."""

    def read(extension, text):
        path = tmp_path / f"net{extension}"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return formats.read_with_origins(path)[:2]

    return read
