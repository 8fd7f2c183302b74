"""Makes traces of a given size, for analysis_speed.py."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

ACTIVITY_TABLES = [f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("RUNTIME", "KERNEL", "MEMCPY", "MEMSET")]
SYNC_TABLE = "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION"


def repeat_export(source: Path, destination: Path, least_events: int) -> int:
    """Repeats a gzipped Nsight Systems export from its first kernel on. Returns its count of calls and GPU work."""
    with gzip.open(source) as packed, destination.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    with closing(sqlite3.connect(destination)) as database:
        present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}

        def count(condition: str = "TRUE") -> int:
            tables = present.intersection(ACTIVITY_TABLES)
            return sum(
                database.execute(f"SELECT count(*) FROM {name} WHERE {condition}").fetchone()[0] for name in tables
            )

        first_id, last_id, period = database.execute(
            "SELECT min(correlationId), max(correlationId), max(end) - min(start) FROM CUPTI_ACTIVITY_KIND_RUNTIME "
            "WHERE correlationId > (SELECT min(correlationId) FROM CUPTI_ACTIVITY_KIND_KERNEL)"
        ).fetchone()
        repeated = f"correlationId BETWEEN {first_id} AND {last_id}"
        repeats = (least_events - count()) // count(repeated) + 1
        steps = {"start": period, "end": period, "correlationId": last_id}

        database.execute("PRAGMA journal_mode = OFF")
        for table in sorted(present.intersection([*ACTIVITY_TABLES, SYNC_TABLE])):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            shifted = ", ".join(f"{name} + :n * {steps[name]}" if name in steps else name for name in columns)
            database.execute(f"CREATE TEMP TABLE once AS SELECT * FROM {table} WHERE {repeated}")
            database.executemany(
                f"INSERT INTO {table} SELECT {shifted} FROM once", ({"n": n} for n in range(1, repeats + 1))
            )
            database.execute("DROP TABLE once")
        database.commit()
        return count()


def kineto_launch(number: int, launches_a_step: int) -> str:
    """An operator, its call and its kernel, as long as PyTorch writes them."""
    start = 1_700_000_000_000_000 + number * 12
    place = number % launches_a_step
    kernel = f"void at::native::elementwise_kernel<{place % 40}, {'at::native::Functor<float, long>, ' * 22}int>(int)"
    return (
        f'{{"ph": "X", "cat": "cpu_op", "name": "aten::op{place % 40}", "pid": 9, "tid": 9, "ts": {start}.125, '
        f'"dur": 9.5, "args": {{"External id": {number}, "Record function id": 0, "Ev Idx": {number}}}}},\n'
        f'{{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 9, "tid": 9, "ts": {start + 3}.5, '
        f'"dur": 4.25, "args": {{"External id": {number}, "cbid": 211, "correlation": {number}}}}},\n'
        f'{{"ph": "X", "cat": "kernel", "name": "{kernel}", "pid": 0, "tid": 7, "ts": {start + 9}.75, "dur": 2.5, '
        f'"args": {{"External id": {number}, "queued": 0, "device": 0, "context": 1, "stream": 7, '
        f'"correlation": {number}, "registers per thread": 32, "shared memory": 0, '
        f'"grid": [{place + 1}, 1, 1], "block": [128, 1, 1]}}}},\n'
    )


def write_kineto(destination: Path, least_records: int) -> int:
    """Writes a launch-bound loop as the PyTorch profiler would. Returns its count of records."""
    launches = -(-least_records // 3)
    with destination.open("w", encoding="utf-8") as file:
        file.write('{"schemaVersion": 1, "traceEvents": [\n')
        file.writelines(kineto_launch(number, launches_a_step=500) for number in range(1, launches + 1))
        file.write('{"ph": "M", "name": "process_name", "pid": 9, "args": {"name": "python"}}]}\n')
    return launches * 3
