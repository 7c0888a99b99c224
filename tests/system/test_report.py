"""bwsurvey-report, and its page in a real browser."""

import json
import os
import shutil
import sys
from pathlib import Path

import h5py
import pytest
from harness import ROOT, bws, call
from pictured_fleet import SCRIPT, faulty_fleet, make_fleet
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from bwsurvey import words
from bwsurvey.report.command import main

pytestmark = pytest.mark.plain_build

RULES = f"""name,per,devices,access,statistic,at_least,at_most
{SCRIPT},device,numa*,copy,median,65 GB/s,
GPUs,device,gpu*,read,median,2 TB/s,
"""


def report(*arguments, code=0):
    assert main([str(word) for word in arguments]) == code


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a fleet, its past, its acceptance, and the report on them all."""
    folder = tmp_path_factory.mktemp("report")
    fleet = faulty_fleet(folder / "<b>fleet.h5", extra=["<script>", SCRIPT])
    past = make_fleet(folder / "past.h5", ["cn1", "cn3", "cn17"], {}, seed=2)
    (folder / "rules.csv").write_text(RULES)
    done = bws("accept", fleet, "--rules", folder / "rules.csv", "--format", "json", code=1)
    (folder / "result.json").write_text(done.stdout)
    report(past, fleet, "--accept", folder / "result.json", "-o", folder / "report.html")
    return folder


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the report's page is tested with Debian's chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1200,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")  # no background traffic
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def page(browser, folder):
    """Whatever a test does there, the console stays empty and nothing is fetched."""
    address = (folder / "report.html").as_uri()
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(address)
    yield browser
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in asked if not url.startswith("data:")} == {address}


def find(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def all_texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return page.execute_script(script, selector)


def listed(page):
    return all_texts(page, "#host-table td:first-child")


def test_the_verdict_comes_first_and_every_picture_loads(page):
    assert all_texts(page, "h2") == [
        *("Verdict", "Acceptance", "Heat map", "Hosts", "Cohorts", "Trend", "Bandwidth"),
        "Working sets",
        *("NUMA matrix", "GPU links", "Latency", "Patterns", "Threads", "Synchronisation"),
        *("L2 windows", "Method"),
    ]
    assert find(page, "#headline").text == "17 of 122 hosts have findings."
    assert all_texts(page, "#verdict td:first-child")[:3] == [
        "cn99",
        "cn[49-60] (12 hosts)",
        "cn17",
    ]
    widths = page.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert len(widths) == 14 and all(widths)
    assert "likely a memory channel" in all_texts(page, "#verdict td:last-child")[2]
    assert "left out: Latency under load, Soak, Start skew, Network." in find(page, "#method").text


def test_cohorts_without_a_fault_are_folded(page):
    faults, others = page.find_elements(By.CSS_SELECTOR, "#cohorts img")
    assert faults.is_displayed() and not others.is_displayed()
    find(page, "#cohorts summary").click()
    assert others.is_displayed()


def test_each_verdict_has_a_colour_of_its_own(page):
    script = """const badge = document.querySelector(".badge");
        return arguments[0].map(verdict => {
            badge.className = `badge ${verdict}`;
            return getComputedStyle(badge).backgroundColor;
        })"""
    shown = page.execute_script(script, [*words.VERDICTS, "unknown"])
    assert len(set(shown)) == 7 and shown[0] == "rgb(0, 0, 0)"


def test_sort_filter_and_page(page):
    worst = listed(page)
    assert worst[:2] == ["cn99", "cn17"] and worst[4] == "cn3"
    find(page, "th[data-key=lowest]").click()
    assert listed(page)[0] == "cn17"
    find(page, "th[data-key=name]").click()
    assert listed(page)[9:13] == ["cn8", "cn9", "cn10", "cn11"]
    find(page, "#next").click()
    assert (listed(page)[0], find(page, "#shown").text) == ("cn14", "16 to 30 of 122")
    find(page, "th[data-key=name]").click()
    assert listed(page)[0] == "cn120"
    find(page, "#filter").send_keys("CN6")
    assert listed(page) == [f"cn{n}" for n in [*range(69, 59, -1), 6]]
    Select(find(page, "#only")).select_by_visible_text("slow")
    assert listed(page) == ["cn60"]


@pytest.mark.parametrize("name, device", [("cn17", "numa2"), (SCRIPT, "numa0")])
def test_a_click_shows_a_host_against_its_peers(page, name, device):
    find(page, "#filter").send_keys(name)
    find(page, "#host-table td button").click()
    WebDriverWait(page, 60, 0.05).until(lambda _: find(page, "dialog").is_displayed())
    assert find(page, "dialog h3").text == name
    assert len(all_texts(page, "dialog .scale")) == 4 * (3 + 3)  # local, and from each other domain
    assert all_texts(page, "dialog tr:has(.badge.slow) td:first-child") == [device] * 6
    find(page, "dialog > button").click()
    assert not find(page, "dialog").is_displayed()


def test_names_stay_text(page):
    assert len(all_texts(page, "script")) == 3 and not all_texts(page, "b")
    assert {"<script>", SCRIPT} <= set(listed(page)) & set(all_texts(page, "#verdict td"))
    assert page.title.endswith("<b>fleet.h5")


def test_the_acceptance_table_prints_on_its_own_page(page):
    assert find(page, "#accepted").text == "FAILED: 1 of 2 rules is not met."
    cells = all_texts(page, "#acceptance td")
    assert cells[0].startswith(SCRIPT) and "median of " in cells[0]
    assert (cells[1], cells[3], cells[9]) == ("FAIL", "65 GB/s", "2 TB/s")
    assert cells[2].endswith("on cn17 numa2") and "cn17" in cells[5]
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    breaks = find(page, "#acceptance").value_of_css_property("break-before")
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert breaks == "page"


def test_one_host_no_cohorts_and_nothing_measured(real_survey, without_cohorts):
    report(real_survey)
    assert "The host could not be judged." in Path("report.html").read_text()
    report(without_cohorts)
    assert "records no cohorts" in Path("report.html").read_text()
    header = "host,device,access,working_set_bytes,bandwidth_bytes_per_s,status"
    bws("import", "-o", "s.h5", "-", input=f"{header}\na,numa0,read,1000,,failed\n")
    report("s.h5", "s.h5")
    assert "1 of 1 host has a finding." in Path("report.html").read_text()


def test_bad_input_is_named_and_costs_nothing(folder, real_survey, capsys):
    shutil.copy(real_survey, "s.h5")
    with h5py.File(shutil.copy(real_survey, "torn.h5"), "r+") as file:
        del file["hosts/name"]
    Path("check.json").write_text('{"hosts": []}')
    Path("report.html").write_text("<!DOCTYPE html>earlier")
    for arguments, cause in [
        (["absent.h5"], "absent.h5: no such file"),
        (["torn.h5"], "cannot read torn.h5: /hosts/name is missing"),
        (["s.h5", "-o", "s.h5"], "will not replace s.h5"),
        (["s.h5", "-o", "no/r.html"], "there is no folder no"),
        (["s.h5", "--accept", "s.h5"], "s.h5 is not JSON"),
        (["s.h5", "--accept", "check.json"], "check.json is not what"),
        (["s.h5", "--accept", folder / "result.json"], "for another survey"),
    ]:
        report(*arguments, code=2)
        assert cause in capsys.readouterr().err
    assert sorted(os.listdir()) == ["check.json", "report.html", "s.h5", "torn.h5"]
    assert Path("report.html").read_text().endswith("earlier")
    assert Path("s.h5").read_bytes() == real_survey.read_bytes()


def test_the_installed_package_makes_its_report(real_survey, tmp_path):
    shutil.copytree(ROOT / "analysis", "source", ignore=shutil.ignore_patterns("build", "*-info"))
    offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-compile"]
    call(sys.executable, "-m", "pip", "install", *offline, "--target", "site", "./source")
    shutil.rmtree("source")
    call("site/bin/bwsurvey-report", real_survey, env={"PYTHONPATH": tmp_path / "site"})
    assert "showHost" in Path("report.html").read_text() and Path("site/bwsurvey/py.typed").exists()
