import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest

import narriva
from narriva import NarrivaError
from tests.commands import command
from tests.tables import small_table

HOSTILE = "<script>document.title = 'taken'</script><img src=x> $\\frac{$ "


@pytest.fixture
def page():
    """Set NARRIVA_SCREENSHOTS to a folder to keep what the browser saw."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # No name but this machine's can be looked up.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )
        yield browser.new_page(viewport={"width": 1400, "height": 900})
        browser.close()


def screenshot(page, name):
    page.screenshot(path=Path(os.environ.get("NARRIVA_SCREENSHOTS", ".")) / f"{name}.png", full_page=True)


def grouped_panel():
    table = small_table(30)
    number = table["respondent"].str[-3:].astype(int)
    table["question"] = HOSTILE + table["question"]
    table["village"] = number.map(lambda n: "Tinyplace" if n <= 4 else "<b>North</b>" if n % 2 else "South")
    return narriva.compile(table.assign(weight=1 + number % 2), candidates=1, iterations=2)


@pytest.mark.slow
def test_a_report_names_nobody_and_no_small_group_and_tells_how_to_repeat_the_run():
    text = narriva.report(grouped_panel()).read_text()
    assert not re.search(f"synthetic-0|Tinyplace|<script|<b>North|https?:|{Path.cwd()}", text)
    assert "&lt;b&gt;North" in text
    for part in ("effective n (Kish) of 27", "split unit: answers", "--candidates 1 --iterations 2", "Recodes: none"):
        assert part in text


@pytest.mark.slow
def test_a_browser_shows_the_report_with_no_request_and_searches_its_personas(page):
    path, requests = narriva.report(grouped_panel(), personas=True).resolve(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.title() == "Narriva report: panel"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert page.get_by_text(HOSTILE.strip()).first.is_visible()
    page.fill("#search", "synthetic-007")
    assert page.locator(".persona:visible").count() == 1
    screenshot(page, "report")


@pytest.mark.slow
def test_a_report_replays_a_model_s_evaluation_and_calls_nobody(server, model):
    panel = narriva.compile(small_table(), candidates=1, iterations=1, **model)
    with pytest.raises(NarrivaError, match="narriva evaluate"):
        narriva.report(panel)
    found, bought = narriva.evaluate(panel, **model), len(server.requests)
    text = narriva.report(panel).read_text()
    assert f"{found.accuracy:.3f}" in text
    assert "version gpt-4o-mini" in text
    assert len(server.requests) == bought


@pytest.mark.slow
def test_the_mlflow_ui_compares_a_sweep_s_trials(page, runs):
    table = narriva.sweep(small_table(8), 3)
    trials = [run.info for run in runs() if "mlflow.parentRunId" in run.data.tags]
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"http://127.0.0.1:{(port := free.getsockname()[1])}"
    server = subprocess.Popen(command("ui", "--port", port), stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        for _ in range(240):
            try:
                urlopen(f"{address}/health").close()
                break
            except (URLError, ConnectionError):
                time.sleep(0.5)
        ids = ",".join(f'"{run.run_id}"' for run in trials)
        page.goto(f'{address}/#/compare-runs?runs=[{ids}]&experiments=["{trials[0].experiment_id}"]')
        page.get_by_text("calibration_accuracy").first.wait_for(timeout=90_000)
        shown = page.inner_text("body")
        screenshot(page, "mlflow")
    finally:
        os.killpg(server.pid, 15)
        server.wait()
    assert "Comparing 3 Runs" in shown
    assert all(f"trial {number}" in shown for number in table["trial"])
