"""Starting the real command and a real browser, for the studio's benchmark and screenshots."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, expect, sync_playwright


@contextmanager
def running(*arguments: str) -> Iterator[tuple[str, int]]:
    """The address and process id of `sketchsmith ARGUMENTS`."""
    command = [sys.executable, "-m", "sketchsmith", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stderr.readline()
            address = re.search(r"http://\S+", greeting)
            if not address:
                sys.exit(greeting + server.stderr.read())
            yield address[0], server.pid
        finally:
            server.terminate()
            sys.stderr.write(server.stderr.read())


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium") or sys.exit("This needs `chromium` on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def wait_until_settled(page: Page) -> None:
    expect(page.locator("#candidates button:enabled")).to_have_count(6, timeout=60_000)
    expect(page.locator("#quote")).to_have_attribute("aria-busy", "false", timeout=60_000)
