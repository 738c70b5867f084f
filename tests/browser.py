"""Real Chromium for the catalogue's tests."""

import os
import shutil
from contextlib import contextmanager

import pytest


def _missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI must run the browser tests")
    pytest.skip(reason)


@contextmanager
def chromium():
    """The system's browser, or else the one that `playwright install chromium` fetches."""
    try:
        import axe_playwright_python  # noqa: F401
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        _missing(f"{error.name} is not installed")
    with sync_playwright() as playwright:
        names = ("google-chrome", "chromium", "chromium-browser", playwright.chromium.executable_path)
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            _missing("Chromium is not installed")
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        browser = playwright.chromium.launch(executable_path=path, chromium_sandbox=not as_root)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, within, **options):
    """A page that must log no error, open no dialog and ask for nothing outside the address `within`."""
    problems = []
    context = browser.new_context(**options)
    page = context.new_page()
    page.set_default_timeout(20_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(within) or problems.append(f"request: {request.url}"))
    try:
        yield page
    finally:
        context.close()
    assert problems == [], problems


def accessibility_faults(page):
    from axe_playwright_python.sync_playwright import Axe

    # To preload, axe would fetch the style sheet, which the pages' security policy forbids.
    violations = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    return [(fault["id"], fault["impact"], fault["nodes"][0]["html"]) for fault in violations]


def faults_on_desktop_and_phone(page):
    """Those of accessibility, and a page that is wider than the screen. The phone is dark, and the page stays on it."""
    faults = []
    for scheme, width in (("light", 1200), ("dark", 360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 740})
        faults += [(scheme, *fault) for fault in accessibility_faults(page)]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((width, "too wide"))
    return faults
