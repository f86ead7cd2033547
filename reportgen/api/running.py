"""`run`: measure a suite into a result set."""

import logging
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any

from reportgen.api.arguments import Place, Words, at_least_one, command_line, device_name, listed, suite_path
from reportgen.errors import IncompleteError, InputError
from reportgen.measure.assemble import assemble
from reportgen.measure.journal import Busy, Journal
from reportgen.measure.plan import Plan, make_plan, pool_for
from reportgen.measure.progress import Reporter
from reportgen.measure.rounds import measure
from reportgen.results.labels import check_distinct, check_name, default_label
from reportgen.results.manifest import timestamp
from reportgen.results.resultset import ResultSet
from reportgen.results.store import Store
from reportgen.suite.reader import read_suite

log = logging.getLogger(__name__)


def run(
    suite: Place | None = None,
    *,
    output: Place = "output",
    label: str | None = None,
    series: str | None = None,
    overwrite: bool = False,
    device: str | None = None,
    filter: Words = None,
    rounds: int | None = None,
    resume: bool = False,
    progress: Reporter | None = None,
) -> ResultSet:
    """Measure the suite, and store the result set. Failed cases raise nothing: see the result's `failures`."""
    at_least_one(rounds, "--rounds")
    store, loaded = Store(output), read_suite(suite_path(suite))
    if series is not None:
        check_name(series, "series")
        check_distinct(series, _series_in(store), "series")
    if label is not None:
        store.check_free(label, overwrite or resume)
    with pool_for(loaded, device_name(device)) as pool, ExitStack() as stack:
        plan = make_plan(loaded, pool, listed(filter), rounds)
        if (loaded.benchmarks or loaded.models) and not plan.cases:
            raise IncompleteError(
                f"{loaded.path} has no case for a {plan.machine['kind'].upper()}", "See its `when` keys."
            )
        manifest = _to_resume(store, plan, label) if resume else None
        if manifest is not None and not Journal(store.output, manifest["label"]).header():
            log.info("%s is already finished", manifest["label"])
            return store.open(manifest["label"])
        if manifest is None:
            command = command_line("build", loaded.path, {"device": device, "filter": listed(filter), "rounds": rounds})
            manifest = plan.manifest(label or "", series or plan.series, timestamp(), command)
            manifest["suite_file"] = loaded.path.name
            journal = _new_journal(stack, store, manifest, overwrite)
        else:
            journal = Journal(store.output, manifest["label"])
            stack.enter_context(journal.held())
            journal.reopen()
            log.info("resuming %s", manifest["label"])
        measure(plan, pool, journal, progress or (lambda _: None))
        overwrite = overwrite or bool((journal.header() or {}).get("overwrite"))
        manifest.pop("overwrite", None)
        results = store.save(assemble(plan, manifest, journal.records), overwrite)
        journal.discard()
    return with_predictions(results, output) if loaded.predict else results


def with_predictions(results: ResultSet, output: Place) -> ResultSet:
    """For a suite's `predict: true`. Too few cases, as under --filter, are no failure of the run."""
    from reportgen.api.fitting import fit

    try:
        fit(results, output=output)
    except IncompleteError as error:
        log.warning("%s", error.message)
    return Store(output).open(results.label)


def _series_in(store: Store) -> list[str]:
    return [manifest["series"] for manifest in store.manifests().values() if manifest.get("series")]


def _to_resume(store: Store, plan: Plan, label: str | None) -> dict[str, Any] | None:
    """The manifest of the run to go on with: the one named, or else this suite's newest unfinished one."""
    candidates = [
        header
        for header in Journal.unfinished(store.output)
        if (header["label"] == label if label else header["suite_file"] == plan.suite.path.name)
    ]
    if not candidates and label in store.labels():
        candidates = [store.open(str(label)).manifest]
    if not candidates:
        log.info("there is no unfinished run to resume; starting a new one")
        return None
    before = candidates[0].get("fingerprint", {})
    if changed := [name for name, digest in plan.fingerprint().items() if before.get(name) != digest]:
        raise InputError(
            f"cannot resume {candidates[0]['label']}: the {changed[0]} changed since it began",
            "Undo the change, or start again without --resume.",
        )
    return candidates[0]


def _new_journal(stack: ExitStack, store: Store, manifest: dict[str, Any], overwrite: bool) -> Journal:
    """Gives the manifest its default label if it has none: one that no stored or running result set has."""
    base = default_label(datetime.now(UTC), manifest["commit"], manifest["series"])
    for label in [manifest["label"]] if manifest["label"] else store.unused_labels(base):
        journal = Journal(store.output, label)
        try:
            stack.enter_context(journal.held())
            break
        except Busy:
            if manifest["label"]:
                raise
    manifest["label"] = label
    if journal.header():
        log.warning("starting %s again; --resume would have kept its finished work", label)
    journal.start(manifest | {"overwrite": overwrite})
    return journal
