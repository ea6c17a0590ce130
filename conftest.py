pytest_plugins = ["tests.stack", "tests.cast", "tests.identity_provider"]
