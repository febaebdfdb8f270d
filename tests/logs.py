"""Small logs in each harness's layout."""

import io
import json
import struct
import zipfile
import zlib

import pyarrow as pa

DATE = "2027-01-02T10-00-00.123456"


def lm_eval(filters, named=True, metric="exact_match", docs=10):
    """`filters` maps each filter's name to how many documents it gets right."""
    return "".join(
        json.dumps(
            {
                "doc_id": doc,
                "doc": {"question": "why? " * 50, "topic": "ab"[doc % 2]},
                "target": str(doc),
            }
            | {"filtered_resps": ["7"], "doc_hash": "f0", metric: float(doc < right)}
            | ({"filter": name, "metrics": [metric]} if named else {})
        )
        + "\n"
        for name, right in filters.items()
        for doc in range(docs)
    )


def inspect(*epochs, status="success", judge="grader-1"):
    """Each epoch is a string of grades."""
    samples = [
        {"id": n, "epoch": epoch, "target": "yes", "metadata": {"subject": "ab"[n % 2]}}
        | {"scores": {"graded": {"value": grade, "answer": grade}} if grade != " " else None}
        for epoch, grades in enumerate(epochs, 1)
        for n, grade in enumerate(grades)
    ]
    scorer = {"scorer": "graded", "params": {"model": judge}, "metrics": {"accuracy": {"value": 1}}}
    results = {"total_samples": len(samples), "scores": [scorer]}
    return {
        "status": status,
        "eval": {"task": "quiz", "task_version": 1},
        "results": results,
        "samples": samples,
    }


def as_eval(log, zstandard=False):
    members = {"summaries.json": log["samples"], "header.json": log | {"samples": None}}
    buffer, stated = io.BytesIO(), {}
    with zipfile.ZipFile(
        buffer, "w", zipfile.ZIP_STORED if zstandard else zipfile.ZIP_DEFLATED
    ) as archive:
        for name, content in members.items():
            plain = stated[name] = json.dumps(content).encode()
            frames = b"".join(
                pa.compress(part, "zstd", asbytes=True) for part in (plain[:9], plain[9:])
            )
            archive.writestr(name, frames if zstandard else plain)
    data = bytearray(buffer.getvalue())
    for name, plain in stated.items() if zstandard else ():
        entry = data.rindex(name.encode()) - 46  # in the central directory: method, checksum, size
        for offset, layout, value in (
            (10, "<H", 93),
            (16, "<I", zlib.crc32(plain)),
            (24, "<I", len(plain)),
        ):
            struct.pack_into(layout, data, entry + offset, value)
    return bytes(data)


def promptfoo(columns, order=1):
    """`columns` maps (provider, prompt) to a string: y passes, n fails, e is a provider error."""
    rows = [
        {"id": f"{order}-{index}-{test}", "promptIdx": index, "testIdx": test * order}
        | {"provider": {"id": provider}, "prompt": {"label": prompt}, "success": outcome == "y"}
        | {"testCase": {"vars": {"n": test}, "assert": [{"type": "equals", "value": test}]}}
        | {"failureReason": "yne".index(outcome), "error": outcome != "y" and "It failed"}
        | {"gradingResult": None if outcome == "e" else {"pass": outcome == "y"}}
        for index, ((provider, prompt), outcomes) in enumerate(columns.items())
        for test, outcome in enumerate(outcomes)
    ]
    return {"results": {"version": 3, "results": rows[::order], "stats": {"successes": len(rows)}}}


def junit(outcomes):
    """. passes, f fails, e errs and s is skipped."""
    inner = {
        ".": "<system-out>ok</system-out>",
        "f": "<failure/>",
        "e": "<error/>",
        "s": "<skipped/>",
    }
    cases = "".join(
        f'<testcase classname="Qa" name="t{n}">{inner[o]}</testcase>'
        for n, o in enumerate(outcomes)
    )
    return f'<?xml version="1.0"?>\n<testsuites><testsuite tests="{len(outcomes)}">{cases}</testsuite></testsuites>'
