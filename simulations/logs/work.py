"""Importing, evaluating and fitting as jobs. Each is one step, whose output is stored whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from oo_admin.errors import InvalidInput, one_line, without_flags
from oo_admin.jobs.kinds import JobFailed, Save
from oo_admin.jobs.lease import Lease
from oo_admin.text import storable
from oo_admin.uploads.services import discard
from oo_admin.uploads.stored_file import open_stored
from policies.selectors import version_named
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.requirements import why_no_policy, why_not_evaluable
from simulations.logs.features import gaps_in, kind_of
from simulations.logs.fitting.requirements import why_not_fittable
from simulations.logs.from_serving import serving_log
from simulations.logs.importer.exported import read_export
from simulations.logs.importer.log import Categories, Flags, Log
from simulations.logs.importer.read import read_log
from simulations.logs.importer.stored import to_pieces
from simulations.logs.models import LogEvaluation, LogPiece, Refusable, ScenarioFit, StoredLog
from simulations.logs.provenance import fingerprint
from simulations.logs.records import Contents, FeatureSummary, FromServing
from simulations.scenarios.selectors import free_name
from simulations.scenarios.services import create_scenario


class OneStep:
    def finish(self, lease: Lease) -> Save:
        """The step has stored everything, so there is nothing to combine."""
        return lambda: None


class ImportWork(OneStep):
    def perform(self, lease: Lease) -> Save:
        stored = StoredLog.objects.get(pk=lease.job_id)
        with refusing(stored):
            log = _read(stored)
        log = replace(log, warnings=tuple(map(without_flags, log.warnings)))
        lease.report(0.7)
        contents = contents_of(log)
        pieces = [LogPiece(log=stored, index=index, data=data) for index, data in enumerate(to_pieces(log))]
        lease.report(0.9)

        def save() -> None:
            LogPiece.objects.bulk_create(pieces, batch_size=4)
            StoredLog.objects.filter(pk=stored.pk).update(
                stored_contents=contents.model_dump(mode="json"),
                n_decisions=contents.n_decisions,
                n_users=contents.n_users,
                upload=None,
            )
            if stored.upload:
                discard(stored.upload)

        return save


class LogEvaluationWork(OneStep):
    def perform(self, lease: Lease) -> Save:
        evaluation = LogEvaluation.objects.get(pk=lease.job_id)
        with refusing(evaluation):
            result = evaluate(evaluation.log.load(), evaluation.target, progress=lease.report)
        evaluation.stored_result = result.model_dump(mode="json") | {"advice": without_flags(result.advice)}
        return lambda: evaluation.save(update_fields=["stored_result"])


class FitWork(OneStep):
    def perform(self, lease: Lease) -> Save:
        from simulations.logs.fitting.fit import fit_scenario

        fit = ScenarioFit.objects.get(pk=lease.job_id)
        assert fit.log, "Deleting a log deletes its unfinished fits."
        log = fit.log.load()
        with refusing(fit):
            fitted = fit_scenario(log, fit.scenario_name, progress=lease.report)
        # The check outlives the log, so it takes the log's caveats along.
        check = fitted.check.model_copy(update={"notes": (*fitted.check.notes, *log.warnings, *log.notes)})

        def save() -> None:
            # Someone may have taken the name meanwhile.
            fit.scenario_name = free_name(fit.scenario_name)
            scenario = fitted.scenario.model_copy(update={"name": fit.scenario_name})
            origin = f"Fitted to the log “{fit.log_name}”."
            fit.scenario = create_scenario(scenario, fit.job.created_by, origin)
            fit.stored_check, fit.fingerprint = check.model_dump(mode="json"), fingerprint(scenario)
            fit.save(update_fields=["scenario", "scenario_name", "stored_check", "fingerprint"])

        return save


@contextmanager
def refusing(work: Refusable) -> Iterator[None]:
    try:
        yield
    except InvalidInput as refusal:
        work.refusal = storable(one_line(refusal))
        failure = JobFailed(work.refusal)
        failure.save = lambda: work.save(update_fields=["refusal"])
        raise failure from None


def _read(stored: StoredLog) -> Log:
    origin = stored.origin
    if isinstance(origin, FromServing):
        return serving_log(version_named(origin.policy or ""), origin.since, origin.until)
    if stored.upload is None:
        raise InvalidInput({"": "The uploaded file is no longer stored."})
    if origin.mapping is None:
        return read_export(open_stored(stored.upload))
    return read_log(open_stored(stored.upload), origin.mapping, origin.options)


def contents_of(log: Log) -> Contents:
    period = None
    if log.time is not None:
        first, last = (
            end.astype("datetime64[us]").astype(datetime) for end in (log.time.min(), log.time.max())
        )
        period = (first.replace(tzinfo=UTC), last.replace(tzinfo=UTC))
    return Contents(
        n_decisions=len(log),
        n_users=len(log.user.labels) if log.user else None,
        n_actions=len(log.action.labels) if log.action else None,
        mean_reward=log.reward.mean(),
        period=period,
        propensities=None if log.propensity is None else (log.propensity.min(), log.propensity.max()),
        mean_candidates=log.candidates.counts.mean() if log.candidates else None,
        has_reactions=log.reaction is not None,
        has_tip_features=log.tip is not None,
        context=tuple(log.context),
        features=tuple(_summaries(log)),
        target_columns=tuple(log.extra),
        memory=tuple(log.memory or ()),
        notes=log.notes,
        warnings=log.warnings,
        why_not_evaluable=why_not_evaluable(log),
        why_no_policy=why_no_policy(log),
        why_not_fittable=why_not_fittable(log),
    )


def _summaries(log: Log) -> Iterator[FeatureSummary]:
    context = {name: log.context[header] for name, header in log.context_headers.items()}
    for of_task, columns in (False, context), (True, log.action_features):
        for name, column in columns.items():
            known, figures = ~gaps_in(column), dict[str, Any]()
            if isinstance(column, Categories):
                figures["n_levels"] = len(column.labels)
            elif isinstance(column, Flags):
                figures["share"] = column.codes[known].mean() if known.any() else None
            elif known.any():
                figures["span"] = np.nanmin(column), np.nanmax(column)
            gaps = int((~known).sum())
            yield FeatureSummary(name=name, of_task=of_task, kind=kind_of(column), gaps=gaps, **figures)
