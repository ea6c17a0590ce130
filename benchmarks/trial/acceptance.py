"""Acceptance tests for design.md, written from it alone and before any plan. No builder sees them.

Run them on a built checkout: TALLY_CHECKOUT=FOLDER pytest benchmarks/trial/acceptance.py
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

HEADER = "date,title,amount,payer,for\n"


@dataclass
class Tally:
    ledger: Path

    def run(self, line: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-m", "tally", *line.split()],
            cwd=os.environ["TALLY_CHECKOUT"],
            env={"TALLY_FILE": str(self.ledger)},
            capture_output=True,
            text=True,
        )

    def __call__(self, line: str) -> list[str]:
        done = self.run(line)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    def refusal(self, line: str) -> str:
        before, done = self.ledger.read_bytes(), self.run(line)
        assert (done.returncode, done.stdout, self.ledger.read_bytes()) == (1, "", before)
        return done.stderr


@pytest.fixture
def tally(tmp_path: Path) -> Tally:
    tally = Tally(tmp_path / "ledger.json")
    for name in ["Ana", "Ben", "Cy"]:
        assert tally(f"person add {name}") == [f"Added {name}"]
    return tally


def test_reading_creates_no_ledger(tmp_path: Path) -> None:
    tally = Tally(tmp_path / "ledger.json")
    assert (tally("list"), tally("settle"), tally("report")) == (
        ["No expenses"],
        ["All settled"],
        ["Total 0.00"],
    )
    assert not tally.ledger.exists()


@pytest.mark.parametrize("line", ["person list", "list", "balance", "settle", "export", "report", "remove 1"])
def test_a_damaged_ledger_is_named(tally: Tally, line: str) -> None:
    tally.ledger.write_text("{")
    assert tally.refusal(line) == "error: the ledger is damaged\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("person add ANA", "ANA is already here"),
        ("add Tea 1.234 --payer Ana", "bad amount: 1.234"),
        ("add Tea 0 --payer Ana", "bad amount: 0"),
        ("add Tea 1e2 --payer Ana", "bad amount: 1e2"),
        ("add Tea 1 --payer dan", "unknown person: dan"),
        ("add Tea 1 --payer Ana --date 2026-02-30", "bad date: 2026-02-30"),
        ("add Tea 1 --payer Ana --for Ana:0", "bad weight: 0"),
        ("add Tea 1 --payer Ana --for Ben,Ben", "Ben is listed twice"),
        ("list --payer Dan", "unknown person: Dan"),
        ("remove 7", "no expense #7"),
        ("pay Ana ana 1", "cannot pay yourself"),
        ("import nowhere.csv", "cannot read nowhere.csv"),
    ],
)
def test_refusals(tally: Tally, line: str, message: str) -> None:
    assert tally.refusal(line) == f"error: {message}\n"


def test_shares_and_the_file(tally: Tally) -> None:
    assert tally("add Taxi 10 --payer ana --date 2026-03-01") == ["Recorded #1"]
    tally("add Tea 0.1 --payer Ben --for cy,Ana:2 --date 2026-03-01")
    stored = json.loads(tally.ledger.read_text())
    assert (stored["people"], stored["next_id"]) == (tally("person list"), 3)
    assert [(each["payer"], each["cents"], each["shares"]) for each in stored["expenses"]] == [
        ("Ana", 1000, {"Ana": 334, "Ben": 333, "Cy": 333}),
        ("Ben", 10, {"Cy": 4, "Ana": 6}),
    ]


def test_listing_and_removing(tally: Tally) -> None:
    tally("add Dinner 30 --payer Ana --date 2026-03-02")
    tally("add Bus 4.5 --payer Ben --date 2026-03-01")
    assert tally("list") == ["#2 2026-03-01 Bus 4.50 paid by Ben", "#1 2026-03-02 Dinner 30.00 paid by Ana"]
    assert (tally("remove 2"), tally("list --payer ben")) == (["Removed #2"], ["No expenses"])
    assert tally("add Tea 1 --payer Cy") == ["Recorded #3"]


def test_settling_up(tally: Tally) -> None:
    tally("add Dinner 30 --payer Cy")
    assert tally("settle") == ["Ana pays Cy 10.00", "Ben pays Cy 10.00"]
    assert tally("pay ana Cy 9.95") == ["Recorded #2"]
    assert tally("balance") == ["Ana -0.05", "Ben -10.00", "Cy 10.05"]
    assert tally("settle") == ["Ben pays Cy 10.00", "Ana pays Cy 0.05"]


def test_the_report_leaves_out_repayments(tally: Tally) -> None:
    for amount, date in [("5", "2026-04-01"), ("1.5", "2026-03-31"), ("2", "2026-03-01")]:
        tally(f"add Tea {amount} --payer Ana --date {date}")
    tally("pay Ben Ana 1")
    assert tally("report") == ["2026-03 3.50", "2026-04 5.00", "Total 8.50"]


def test_an_export_can_be_imported(tally: Tally, tmp_path: Path) -> None:
    tally("add Tea,milk 0.01 --payer Ana --for Ben,Ana --date 2026-03-01")
    row = '2026-03-01,"Tea,milk",0.01,Ana,Ben=0.01;Ana=0.00'
    assert tally("export") == [HEADER.strip(), row]
    (tmp_path / "in.csv").write_text(f"{HEADER}{row}\n{row}\n")
    assert tally(f"import {tmp_path}/in.csv") == ["Imported 2 expenses"]
    assert tally("export")[1:] == [row] * 3


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2026-03-01,Tea,2.00,Ana,Ben=1.00", "shares do not add up"),
        ("2026-03-01,Tea,1.00,Ana,Dan=1.00", "unknown person: Dan"),
        ("2026-13-01,Tea,1.00,Ana,Ben=1.00", "bad date: 2026-13-01"),
    ],
)
def test_an_import_is_all_or_nothing(tally: Tally, tmp_path: Path, row: str, message: str) -> None:
    (tmp_path / "in.csv").write_text(f"{HEADER}2026-03-01,Bus,1.00,Ana,Ben=1.00\n{row}\n")
    assert tally.refusal(f"import {tmp_path}/in.csv") == f"error: line 3: {message}\n"
