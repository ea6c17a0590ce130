import pytest

from tests.builder.shop import Shop
from tests.stack import Stack, copy_database


@pytest.fixture(scope="session")
def build_server(tmp_path_factory, migrated_sqlite):
    stack = Stack(copy_database(migrated_sqlite, tmp_path_factory.mktemp("server")))
    stack.lead = stack.token()
    yield stack.start(command="web")
    stack.stop()


@pytest.fixture
def shop(build_server, tmp_path):
    shop = Shop(build_server, tmp_path)
    yield shop
    for process in shop.processes:
        process.kill()
        process.communicate()
