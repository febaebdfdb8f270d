"""Makes one run of the logs in a folder, as the harnesses leave it."""

from collections.abc import Callable, Hashable, Iterable
from pathlib import PurePath

from scorecard.common.cells import DEFAULT
from scorecard.common.errors import InputError, listing
from scorecard.reading.harnesses.log import CONTENT_ID, Log
from scorecard.reading.source import column_key


def one_run(logs: list[Log], where: str, known: set[str], names_runs: bool) -> list[Log]:
    """`names_runs` says that the config tells repeats apart. Raises InputError."""
    logs = _latest_attempts(logs)
    for log in logs:
        if log.fault:
            raise log.fault
    if len(logs) > 1 and not names_runs:
        for gather, own in _grouped(logs, lambda log: log.gather).items():
            if gather:
                gather(own)
        # What the config slices by needs no place in a cell's name.
        for alike in _grouped(logs, lambda log: (log.task, *_variant(log, known))).values():
            _name_variants(alike)
        for alike in _grouped(logs, lambda log: _variant(log, known)).values():
            _refuse_overlap(alike, where)
    for axis in ("domain", "capability"):
        for log in logs if any(axis in each.header for each in logs) else ():
            log.put(axis, [DEFAULT if name is None else name for name in log.column(axis)])
    _rename_clashing_scores(logs)
    return logs


def _grouped[K: Hashable](logs: Iterable[Log], key: Callable[[Log], K]) -> dict[K, list[Log]]:
    groups: dict[K, list[Log]] = {}
    for log in logs:
        groups.setdefault(key(log), []).append(log)
    return groups


def _latest_attempts(logs: list[Log]) -> list[Log]:
    attempts = _grouped(logs, lambda log: log.attempt.at if log.attempt else id(log))
    return list(map(_latest, attempts.values()))


def _latest(logs: list[Log]) -> Log:
    by_order = _grouped(logs, lambda log: log.attempt.order if log.attempt else ())
    stems = {log: PurePath(log.name).stem for log in by_order[max(by_order)]}
    # A copy that the harness rescored or edited adds to the original's name.
    first, *others = (
        log
        for log, stem in stems.items()
        if not any(s.startswith(f"{stem}-") for s in stems.values())
    )
    for other in others:
        if _results(other) != _results(first):
            raise InputError(
                f"{first.name} and {other.name} are copies of one log with different scores. Name the "
                "one that counts, or take the other away."
            )
    return first


def _results(log: Log) -> dict[str, list[object]]:
    return {name: list(log.column(score.columns[0])) for name, score in log.scores.items()}


def _variant(log: Log, columns: set[str]) -> tuple[object, ...]:
    return tuple(pair for pair in log.variant.items() if column_key(pair[0]) in columns)


def _name_variants(logs: list[Log]) -> None:
    """One task under several models or arguments is a domain for each, named by what differs."""
    names = [list[str]() for _ in logs]
    for column in dict.fromkeys(column for log in logs for column in log.variant):
        longer = [
            [*name, f"{column.rpartition('.')[2]}={log.variant.get(column, 'none')}"]
            for name, log in zip(names, logs, strict=True)
        ]
        if len(set(map(tuple, longer))) > len(set(map(tuple, names))):
            names = longer
    for name, log in zip(names, logs, strict=True):
        if name and log.task:
            domain = f"{log.task} ({', '.join(name)})"
            log.fill("domain", domain)
            log.protocol = {domain: log.protocol[log.task]}


def _refuse_overlap(logs: list[Log], where: str) -> None:
    """Logs that share no item are parts of one run. Those that do are several runs."""
    first: dict[tuple[object, ...], Log] = {}
    for log in logs:
        for item in zip(*map(log.column, ("domain", "capability", CONTENT_ID)), strict=True):
            if (other := first.setdefault(item, log)) is not log:
                raise InputError(
                    f"{where} holds several runs of the same items: {listing([other.name, log.name])}. "
                    "Name one run's files; or, to average the runs, add to the config:",
                    ["data: {columns: {run: file}}"],
                )


def _rename_clashing_scores(logs: list[Log]) -> None:
    """Where tasks mean different things by a name, only a mean that should be high keeps it."""
    meanings: dict[str, set[str]] = {}
    for log in logs:
        for name, score in log.scores.items():
            meanings.setdefault(name, set()).add(repr(score.definition))
    for log in logs:
        for name, score in list(log.scores.items()):
            plain = score.definition["kind"] == "accuracy" or score.definition == {
                "kind": "mean",
                "column": name,
                "better": "higher",
            }
            if len(meanings[name]) > 1 and not plain:
                # The filter selects every row. It keeps two metrics that become alike from being one.
                task = log.task or log.name
                log.fill("task", task)
                own = score._replace(definition=score.definition | {"where": {"task": task}})
                del log.scores[name]
                log.scores[f"{name} ({task})"] = own
