"""A real browser for tests of pages."""

import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def browser_page(height):
    """A page in Chromium that can look up no name but this machine's. Skips the test without Chromium."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )
        yield browser.new_page(viewport={"width": 1400, "height": height})
        browser.close()
