import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """A visit sets torch's threads for the whole process."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
