import pytest
from playwright.sync_api import expect

from tests.browser.visits import make_the_first_account

pytestmark = pytest.mark.browser


def test_a_second_file_of_the_same_name_is_kept_beside_the_first(page, stack):
    make_the_first_account(page, stack.start())
    for what in ["wrap gifts", "send cards", "wrap gifts"]:
        given = {"name": "spec.md", "mimeType": "text/markdown", "buffer": f"The shop must {what}.".encode()}
        page.locator("input[name=files]").set_input_files(given)
    expect(page.locator(".chosen span")).to_have_text(["spec.md", "spec (2).md"])
    expect(page.get_by_text("Another file was called spec.md")).to_be_visible()
    sent = page.locator("input[name=files]").evaluate(
        "input => Promise.all([...input.files].map(f => f.text()))"
    )
    assert sent == ["The shop must wrap gifts.", "The shop must send cards."]
