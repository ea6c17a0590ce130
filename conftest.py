pytest_plugins = ["tests.stack", "tests.cast"]
