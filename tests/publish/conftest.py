import logging
import uuid

import pytest

from tests.publish.places import BucketPlace, FolderPlace, GitPlace, serving


@pytest.fixture(autouse=True)
def on_its_own(tmp_path, monkeypatch):
    """No test sees the project's remotes, a real token or a real service."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPORTGEN_FIGURES", "matplotlib")  # any PDF will do here, and this one is quicker
    for name in ("GITHUB_TOKEN", "GH_TOKEN", "AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    keys = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "the-secret-key", "AWS_DEFAULT_REGION": "us-east-1"}
    for name, value in (keys | {"AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def s3_server():
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # One request at a time: moto checks a write's condition and then writes, with no lock between.
    with serving(make_server("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app))) as url:
        yield url


@pytest.fixture
def bucket(tmp_path, s3_server, monkeypatch):
    import boto3

    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server)
    return BucketPlace(tmp_path, boto3.client("s3", endpoint_url=s3_server), uuid.uuid4().hex)


@pytest.fixture
def folder(tmp_path):
    return FolderPlace(tmp_path)


@pytest.fixture
def branch(tmp_path):
    return GitPlace(tmp_path)


@pytest.fixture(params=["folder", "branch", "bucket"])
def place(request):
    return request.getfixturevalue(request.param)
