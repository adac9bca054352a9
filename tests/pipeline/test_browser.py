"""MLflow's UI and the report, in a real browser."""

import shutil
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

NAMES = ["consistent-1 fold 1 probe", "consistent-3 fold 1 probe"]
expect.set_options(timeout=60_000)


@pytest.fixture
def links(moved, start_ui):
    """What `labelworth ui` prints, for a study that has lost its MLflow store."""
    (moved.folder / "mlflow.db").unlink()
    return start_ui(moved)


def test_mlflow_lists_and_compares_the_runs(page, links, finished):
    page.goto(links["active-labeling"])
    expect(page.get_by_text("10 matching runs")).to_be_visible()
    page.goto("about:blank")
    page.goto(links["box-noise"])
    expect(page.get_by_text("9 matching runs")).to_be_visible()
    for name in NAMES:
        page.get_by_role("row").filter(has_text=name).get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_role("link", name="accurate_map50", exact=True)).to_be_attached()
    for digest in finished.report("runs").set_index("name")["model_digest"][NAMES]:
        expect(page.get_by_role("cell", name=digest)).to_be_attached()


def test_a_heatmap_in_mlflow_needs_the_token(page, links, moved):
    (run,) = moved.tracked(f"run_name = '{NAMES[0].replace('fold 1', 'fold 0')}'")
    (directory,) = moved.client.list_artifacts(run.info.run_id, "shap")
    query = f"/get-artifact?run_uuid={run.info.run_id}&path={directory.path}/heatmap.png"
    address = urljoin(links["box-noise"], query)
    assert page.request.get(address).status == 403
    page.goto(links["box-noise"])
    assert page.request.get(address).body().startswith(b"\x89PNG")


def test_the_report_stands_alone_and_fits_a_phone(page, finished, tmp_path):
    shutil.copy(finished.folder / "reports" / "index.html", tmp_path)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "index.html").as_uri())
    for summary in page.locator("summary").all():
        summary.click()
    expect(page.locator("figure svg")).to_have_count(9)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.get_by_text("These images are synthetic")).to_have_count(2)


def test_a_point_leads_to_its_runs_and_their_labels(page, finished):
    run = finished.report("runs").set_index("name").loc[NAMES[1]]
    page.goto((finished.folder / "reports" / "index.html").as_uri())
    panel = page.locator("#consistent-3")
    expect(panel).to_be_hidden()
    chart = page.locator("figure").filter(has_text="figures/consistent.svg")
    chart.locator('a[*|href="#consistent-3"]').last.click()
    expect(panel).to_be_visible()
    for text in run[["run", "labels_file", "labels_digest"]]:
        expect(panel).to_contain_text(text)
    panel.get_by_text("Close").click()
    expect(panel).to_be_hidden()


def test_closed_tables_are_printed(page, finished):
    page.goto((finished.folder / "reports" / "index.html").as_uri())
    table = page.locator("details:not([open])").first
    closed = table.bounding_box()["height"]
    page.emulate_media(media="print")
    assert table.bounding_box()["height"] > 2 * closed
