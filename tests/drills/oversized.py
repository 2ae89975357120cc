"""Small inputs that stand for huge ones. Run as a program, it reads each under a cap on memory."""

import gzip
import io
import json
import os
import resource
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import django
import numpy as np
import openpyxl
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from oo_admin.tables.reader import read_table
from policies.serving.wire import ScoreRequest
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.sources.results import read_results
from simulations.runs.judges.by_file.responses import MAX_BYTES, read_responses
from simulations.scenarios.files import read_scenario
from simulations.scenarios.validation import parse_scenario

# On top of what the process holds already. A file may unpack to 400 MB.
CAP_MEGABYTES = 600
BODY_BYTES = 2_500_000
SHEET = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
LONG_KEY, TOO_MANY, TOO_LARGE = "more than 16 dotted parts", "000 values", "over the limit of 400 MB"


def scenario(text):
    read_scenario(io.BytesIO(text.encode()))


def posted_scenario(text):
    from oo_admin.api.root import api

    parse_scenario(api.parser.parse_body(SimpleNamespace(body=text.encode())))


def responses(text):
    read_responses(text.encode()).judgments(["a"], allow_missing=True)


def results(data):
    read_results(read_table(data), ExperimentState.start(Settings(treatments=("a", "b"))).plan)


def listed(item, size):
    return "[" + ",".join([item] * (size // (len(item) + 1) - 20)) + "]"


def keys(count):
    return {f"{each:x}": 0 for each in range(count)}


def workbook(rows):
    plain, changed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(
                name, f"{SHEET}{rows}</sheetData></worksheet>" if "sheet1" in name else old.read(name)
            )
    return changed.getvalue()


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, store_schema=False, compression="zstd")
    return file.getvalue()


def repeated_text():
    return pa.DictionaryArray.from_arrays([0] * 5_000, ["x" * 10**6])


def many_covariates(n_visitors=100_000):
    ones = np.ones(n_visitors, np.int8)
    return parquet(
        visitor_id=np.arange(n_visitors),
        cell=["explore"] * n_visitors,
        treatment=["a", "b"] * (n_visitors // 2),
        outcome=ones,
        propensity_a=ones / 2,
        propensity_b=ones / 2,
        **{f"x{number}": ones for number in range(1_000)},
    )


# For each name: the reader, what makes its input, and words of the refusal.
CASES = {
    "TOML key": (scenario, lambda: ".".join("a" * 20_000) + " = 1", LONG_KEY),
    "TOML quoted key": (scenario, lambda: " . ".join(['"a"', "'b'"] * 10_000) + " = 1", LONG_KEY),
    "TOML table": (
        scenario,
        lambda: f"[{'.'.join('a' * 20_000)}]\n" + "".join(f"{key}.a=1\n" for key in keys(20_000)),
        LONG_KEY,
    ),
    "TOML keys": (scenario, lambda: "".join(f"{key}{'.a' * 7}=1\n" for key in keys(45_000)), TOO_MANY),
    "personas": (scenario, lambda: f'{{"personas": {listed("{}", 10**6)}}}', TOO_MANY),
    "repeats under a long key": (
        scenario,
        lambda: json.dumps({"k" * 400_000: [{"a": 1, "b": 1}] * 6_000}).replace("b", "a"),
        "0.a: Is given more than once",
    ),
    "posted personas": (posted_scenario, lambda: f'{{"personas": {listed("{}", BODY_BYTES)}}}', TOO_MANY),
    "candidates": (
        ScoreRequest.model_validate_json,
        lambda: f'{{"candidates": {listed("{}", BODY_BYTES)}}}',
        "at most 1000",
    ),
    "lists in responses": (responses, lambda: f'{{"a": {listed("[[[[]]]]", MAX_BYTES)}}}', TOO_MANY),
    "ids in responses": (responses, lambda: "{" + '"b":0,' * (MAX_BYTES // 6 - 9) + '"a":0}', TOO_MANY),
    "gzip": (read_table, lambda: gzip.compress(b"1,2\n" * 10**6) * 500, TOO_LARGE),
    "wide CSV": (
        read_table,
        lambda: (",".join(keys(500_000)) + "\n" + "1," * 499_999 + "1\n").encode(),
        "more than 2,000 columns",
    ),
    "wide JSON Lines": (
        read_table,
        lambda: "".join(f'{{"{key}": 1}}\n' for key in keys(12_000)).encode(),
        "more than 2,000 columns",
    ),
    "long key in JSON Lines": (
        read_table,
        lambda: json.dumps({"k" * 10**6: keys(1_900)}).encode(),
        "1,000 characters",
    ),
    "long key in irregular JSON Lines": (
        read_table,
        lambda: b"# A comment\n" + json.dumps({"k" * 10**6: keys(1_900)}).encode(),
        "1,000 characters",
    ),
    "long row in xlsx": (
        read_table,
        lambda: workbook(f"<row>{'<c/>' * 5_000_000}</row>"),
        "row that is too long",
    ),
    "text in Parquet": (read_table, lambda: parquet(a=repeated_text()), TOO_LARGE),
    "list in Parquet": (
        read_table,
        lambda: parquet(a=pa.ListArray.from_arrays([0, 5_000], repeated_text())),
        TOO_LARGE,
    ),
    "covariates": (results, many_covariates, "leave room for 100 covariates, not 1,000"),
}


def outcome(read, data):
    room = psutil.Process().memory_info().data + CAP_MEGABYTES * 10**6
    resource.setrlimit(resource.RLIMIT_DATA, (room, room))
    try:
        read(data)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "It was read."


def main(folder):
    """Writes a file for each case, unless the process that reads it dies."""
    django.setup()
    for name, (read, make, _) in CASES.items():
        if os.fork() == 0:
            (folder / name).write_text(outcome(read, make()))
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
