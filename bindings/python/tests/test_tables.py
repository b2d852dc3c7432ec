"""Each function gives what its command prints."""

import csv
import doctest
import io
import json
import re
import shutil
import typing
import warnings
from pathlib import Path
from typing import Any

import duckdb
import pandas
import polars
import pyarrow
import pytest
from conftest import CHECKOUT, SAMPLES, command

import sqtt
from sqtt import _options

TABLES = ["info", "dispatches", "waves", "events", "scan", "tokens", "instructions", "hotspots"]
MATMUL = SAMPLES / "matmul"


def assert_same_as_csv(name: str, paths: list[Path], flags: list[str], options: dict[str, Any]) -> pyarrow.Table:
    printed = command(name, "--format", "csv", *flags, *paths)
    assert printed.returncode == 0, printed.stderr
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = pyarrow.table(getattr(sqtt, name)(paths, **options))
    assert [f"sqtt: warning: {warning.message}" for warning in caught] == printed.stderr.splitlines()
    table.validate(full=True)

    heading, *rows = csv.reader(io.StringIO(printed.stdout))
    assert table.column_names == heading
    for index, column in enumerate(table.columns):
        cells = [row[index] for row in rows]
        parse: Any = str
        if pyarrow.types.is_integer(column.type):
            parse = lambda cell: int(cell, 0)
        elif pyarrow.types.is_boolean(column.type):
            parse = json.loads
        else:
            assert pyarrow.types.is_dictionary(column.type)
            assert not any(cell.isdigit() for cell in cells), f"{heading[index]} has numbers as text"
        assert column.to_pylist() == [parse(cell) if cell else None for cell in cells], heading[index]
    return table


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_the_commands_csv(name: str) -> None:
    assert assert_same_as_csv(name, [SAMPLES / "gfx12.att", MATMUL], [], {}).num_rows > 0


@pytest.mark.parametrize("name", TABLES)
def test_a_table_of_real_captures_is_the_commands_csv(name: str, traces: Path) -> None:
    names = ["rocprofv3/wave-gemm", "pair", "rgp/gfx1100_gemm0.rgp", "pkl/gfx1200_sync0.pkl"]
    assert assert_same_as_csv(name, [traces / each for each in names], [], {}).num_rows > 0


@pytest.mark.parametrize(
    ("name", "flags", "options"),
    [
        (
            "tokens",
            "--kind WAVE_START,wave_end --time 500..",
            {"kind": ["WAVE_START", "wave_end"], "time": (500, None)},
        ),
        ("tokens", "--kind INST --time ..9000 --threads 1", {"kind": "INST", "time": "..9000", "threads": 1}),
        ("waves", "--name MATMUL --arch gfx12", {"name": "MATMUL", "arch": "gfx12", "chip": None}),
        ("dispatches", "--name=-nothing", {"name": "-nothing"}),
        ("hotspots", "--by line --top 2 --charge-loads", {"by": "line", "top": 2, "charge_loads": True}),
        ("hotspots", "--by class", {"by": "class", "charge_loads": False}),
        ("hotspots", "--by cause", {"by": "cause"}),
        ("hotspots", "--by loop", {"by": "loop"}),
        ("hotspots", "--listing", {"listing": True}),
    ],
)
def test_keywords_are_the_commands_options(name: str, flags: str, options: dict[str, Any]) -> None:
    assert_same_as_csv(name, [MATMUL], flags.split(), options)


def test_code_comes_from_the_files_that_are_named(tmp_path: Path) -> None:
    [trace], [code] = MATMUL.glob("*.att"), MATMUL.glob("*.out")
    alone = Path(shutil.copy(trace, tmp_path))
    assert assert_same_as_csv("hotspots", [alone], [], {}).num_rows == 0
    assert assert_same_as_csv("hotspots", [alone], ["--code", str(code)], {"code": [code]}).num_rows > 0


@pytest.mark.parametrize("name", [*TABLES, "summary", "compare"])
def test_the_type_hints_have_every_option_of_the_command(name: str) -> None:
    options = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", command(name, "-h").stdout, re.MULTILINE))
    [hints] = re.findall(r"_options\.(\w+)", getattr(sqtt, name).__annotations__["options"])
    keywords = {keyword.replace("_", "-") for keyword in typing.get_type_hints(getattr(_options, hints))}
    assert keywords - {"errors"} == options - {"help", "format", "fail-if-slower"}


@pytest.mark.parametrize(
    ("name", "paths"), [("summary", [SAMPLES / "gfx12.att", MATMUL]), ("compare", [MATMUL, MATMUL])]
)
def test_plain_objects_are_the_commands_json(name: str, paths: list[Path]) -> None:
    lines = command(name, "--format", "jsonl", *paths).stdout.splitlines()
    assert len(lines) > 1
    assert getattr(sqtt, name)(*paths) == [json.loads(line) for line in lines]


def test_a_path_is_text_bytes_or_an_object_and_its_name_stays_as_it_is(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    for name in ["--help", '=é,"\n', "\udcff"]:
        shutil.copy(SAMPLES / "gfx12.att", name)
    table = pyarrow.table(sqtt.info("--help", (Path(name) for name in ['=é,"\n']), b"\xff"))
    assert table["stream"].to_pylist() == ["--help", '=é,"\n', "\\xff"]


@pytest.mark.parametrize("is_long", [False, True])
def test_four_libraries_read_one_table_in_turn(long_trace: Path, is_long: bool) -> None:
    path = long_trace if is_long else SAMPLES / "gfx12.att"
    [info] = pyarrow.table(sqtt.info(path)).to_pylist()
    [counts] = [json.loads(line)["kinds"] for line in command("info", "--format", "jsonl", path).stdout.splitlines()]
    expected = (info["tokens"], counts["WAVE_END"])

    tokens = sqtt.tokens(path)
    query = "select count(*), count(*) filter (kind = 'WAVE_END') from tokens"
    assert duckdb.sql(query).fetchall() == [expected]
    for frame in [polars.DataFrame(tokens), pandas.DataFrame.from_arrow(tokens)]:
        assert (len(frame), (frame["kind"] == "WAVE_END").sum()) == expected


def test_batches_join_up_to_the_table(long_trace: Path) -> None:
    tokens = sqtt.tokens(long_trace, time=(None, 300_000))
    batches = [pyarrow.record_batch(batch) for batch in tokens.batches()]
    assert len(batches) > 1
    assert pyarrow.schema(tokens).names == tokens.column_names
    expected = assert_same_as_csv("tokens", [long_trace], ["--time", "..300000"], {"time": (None, 300_000)})
    assert pyarrow.Table.from_batches(batches) == expected


def test_the_manuals_examples(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(CHECKOUT)
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.DOTALL))
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, None))
    assert results.attempted > 0
    assert results.failed == 0
