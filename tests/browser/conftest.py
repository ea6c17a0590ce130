import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.fail("The browser tests need `chromium` on PATH.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-gpu"]
        )
        yield browser.new_page(
            viewport={"width": 1440, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
        )
        browser.close()
