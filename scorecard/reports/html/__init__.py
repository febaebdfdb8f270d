"""One self-contained page. Words and figures are made here; page.js only lays them out."""

import base64
import hashlib
import json
from html import escape
from pathlib import Path
from string import Template

import scorecard
from scorecard.common.errors import count
from scorecard.reports import Document, View, history, phrases
from scorecard.reports.escaping import plain
from scorecard.reports.next_step import next_step
from scorecard.reports.remarks import remarks

_MOST_NOTES = 12


def render(document: Document, view: View) -> str:
    template, style, script = (
        Path(__file__).with_name(f"page.{end}").read_text("utf-8") for end in ("html", "css", "js")
    )
    judged = "passed" in document
    word, sentence = (
        phrases.headline(document) if judged else ("Scores", count(len(document["cells"]), "cell"))
    )
    data = json.dumps(_data(document, view) if "cells" in document else None, separators=(",", ":"))
    return Template(template).substitute(
        tone={True: "passed", False: "blocked", None: "plain"}[document.get("passed")],
        word=word.capitalize(),
        sentence=_text(sentence),
        baseline=_text(
            f"Baseline: {phrases.baseline(document)}" if document.get("baseline") else ""
        ),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c").replace("##[", "##\\u005b"),
    )


def _text(text: str) -> str:
    return escape(plain(text))


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _data(document: Document, view: View) -> Document:
    judged, trend = (
        "passed" in document,
        view.trend() if view.trend else {"entries": [], "figures": []},
    )
    past = {(figure["cell"], figure["metric"]): figure["values"] for figure in trend["figures"]}
    # An optional cell that is empty shows in the grid, and needs no more said.
    flagged = (
        [r for r in phrases.needing_attention(document) if r["blocks"] or r["items"]]
        if judged
        else []
    )
    rank = {row["name"]: at for at, row in enumerate(flagged)}
    rows = sorted(
        document["cells"] + document["pooled"],
        key=lambda row: (
            rank.get(row["name"], len(rank)),
            not row["items"],
            phrases.worst_change(row),
        ),
    )
    name, base = phrases.Names(document), document.get("base")
    return {
        "judged": judged,
        "marks": phrases.MARKS,
        "counts": document.get("counts", {}),
        "next": next_step(document, view) if judged else None,
        "standing": [
            history.standing(base),
            *(line for e in base["new_entries"] for line in history.lines(e)),
        ]
        if base
        else [],
        "notes": remarks(document)[:_MOST_NOTES],
        "entries": trend["entries"],
        "provenance": _provenance(document),
        "rows": [
            {"name": name(row), "domain": row.get("domain"), "capability": row["capability"]}
            | {
                "level": row["evidence"],
                "why": row["evidence_reason"],
                "items": row["items"],
                "flagged": row["name"] in rank,
            }
            | {
                "figures": [
                    _figure(n, m, past.get((row["name"], n))) for n, m in row["metrics"].items()
                ]
            }
            for row in rows
        ],
    }


def _figure(name: str, metric: Document, past: list[float | None] | None) -> Document:
    places, verdict = phrases.places_of(metric), metric.get("verdict")
    value = None if verdict == "no_evidence" else metric["value"]
    figure = {
        "metric": name,
        "lower": metric["better"] == "lower",
        "value": _short(value),
        "shown": phrases.number(value, places),
        "interval": phrases.interval(metric["low"], metric["high"], places)
        if value is not None
        else "",
        "note": metric["caption"] or metric["note"],
        "past": past and list(map(_short, past)),
    }
    if metric.get("worst_domain") is not None:
        figure["across"] = [
            phrases.number(metric[key], places) for key in ("domain_mean", "worst_value")
        ]
        figure["worst"] = metric["worst_domain"]
    if "verdict" in metric:
        figure |= {
            "verdict": verdict,
            "blocks": metric["blocks"],
            "moved": phrases.movement(metric),
        }
        figure |= {
            "change": phrases.change(metric),
            "limit": phrases.limit(metric),
            "flips": phrases.flips(metric),
        }
        figure |= {
            "reason": metric["reason"],
            "noise": phrases.noise(metric),
            "certainty": phrases.certainty(metric),
        }
        figure["detects"] = metric["detectable_drop"] and f"{metric['detectable_drop']:.2g}"
        if metric["delta"] is not None:
            figure["bar"] = [
                _short(metric[key]) for key in ("delta", "delta_low", "delta_high", "max_drop")
            ]
    return {
        key: each
        for key, each in figure.items()
        if each is not None and each != "" and each is not False
    }


def _short(number: float | None) -> float | None:
    return None if number is None else float(f"{number:.4g}")


def _provenance(document: Document) -> Document:
    origin = document.get("baseline") or {}
    facts = {
        "Run digest": document["digest"],
        "Seed": document["seed"],
        "Baseline file": origin.get("file"),
    }
    facts |= {
        "Baseline entry": origin.get("seq"),
        "Entry hash": origin.get("hash"),
        "Signed by": origin.get("signer"),
    }
    facts |= {
        "Signed at": origin.get("time"),
        "At commit": origin.get("commit"),
        "Reason": origin.get("reason"),
    }
    if base := document.get("base"):
        facts["Held against"] = f"{base['ref']} at {base['commit']}"
    return {key: value for key, value in facts.items() if value is not None} | {
        "scorecard": scorecard.__version__
    }
