"""One real Chromium for all the tests of the page."""

import os
import shutil

import pytest

from repos import sealed_environment

# Read on import: the sealed environment drops the variable and shortens PATH.
DEMANDED = os.environ.get("SOULKEEP_BROWSER_TESTS") == "1"
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
DRIVER = shutil.which("chromedriver")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if not CHROMIUM or not DRIVER:
        (pytest.fail if DEMANDED else pytest.skip)("needs chromium and chromedriver on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    environment = sealed_environment(tmp_path_factory.mktemp("home"))
    driver = webdriver.Chrome(options, webdriver.ChromeService(DRIVER, env=environment))
    yield driver
    driver.quit()
