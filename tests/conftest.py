import os
import signal

import pytest
from playwright.sync_api import expect

# A shell starts a background job with Ctrl-C ignored. The commands that tests interrupt would inherit that, and hang.
signal.signal(signal.SIGINT, signal.default_int_handler)
expect.set_options(timeout=60_000)  # a busy machine is no failure


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of figures."""
    os.environ["REPORTGEN_CACHE"] = str(tmp_path_factory.mktemp("cache"))
