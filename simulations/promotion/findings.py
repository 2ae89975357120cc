"""Gathering what runs, nights, log evaluations and trials say of one policy against another."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import F, TextField
from django.db.models.fields.json import KT, KeyTextTransform
from django.db.models.functions import Cast

from policies.algorithms.catalog import PolicySpec
from policies.models import PolicyVersion
from policies.serving.models import Trial
from simulations.logs.models import LogEvaluation
from simulations.logs.records import FromServing
from simulations.nightly.findings import Findings
from simulations.nightly.models import Night
from simulations.promotion.evidence import Finding
from simulations.promotion.gaps import Gap, Pair, gap_between
from simulations.records.config import RunConfig, audience
from simulations.records.result import Outcome, Verdict
from simulations.runs.caveats import caveats_of
from simulations.runs.models import Run
from simulations.trials import selectors as trials

_RUNS_A_QUERY = 500
_SEED = re.compile(r'"seed": \d+')


def findings_on(pair: Pair, *, apart_from: Run | Trial | None = None) -> list[Finding]:
    """All of them: the contrary ones first, then real users, then existing users, then the newest."""
    if pair.candidate == pair.active:
        return []
    run_id = apart_from.pk if isinstance(apart_from, Run) else None
    versions = PolicyVersion.objects.all()
    fingerprints = {version.name: version.spec.fingerprint for version in versions}
    names = [name for name, each in fingerprints.items() if each in (pair.candidate, pair.active)]
    tried = Trial.objects.filter(challenger__name__in=names, control__name__in=names)
    found = [
        *_of_runs(pair, run_id),
        *_of_nights_without_runs(pair),
        *_of_log_evaluations(pair, fingerprints),
        *(
            finding_of_trial(trial, reverse=fingerprints[trial.control.name] == pair.candidate)
            for trial in tried.select_related("challenger", "control")
            if trial != apart_from and fingerprints[trial.challenger.name] != fingerprints[trial.control.name]
        ),
    ]
    return sorted(
        found,
        key=lambda each: (not each.contrary, each.simulated, not each.keeps_history, -each.at.timestamp()),
    )


def finding_of_trial(trial: Trial, *, reverse: bool = False) -> Finding:
    """`reverse` is for a trial in which the candidate was the control."""
    result = trials.result_of(trial)
    gap = -Gap.of(result) if reverse else Gap.of(result)
    caveats, fields = list(result.caveats), gap.fields
    stopped_itself = trial.status == Trial.Status.STOPPED and not trial.ended_by
    if stopped_itself:
        caveats.append(f"It stopped by itself. {trial.ended_because}")
    fields["contrary"] |= not reverse and (stopped_itself or result.harmful)
    return Finding(
        kind="trial",
        id=str(trial.pk),
        name=str(trial),
        path=trial.get_absolute_url(),
        at=trial.started_at,
        about=f"{result.users:,} served users, new and existing, over all their tips in the trial",
        simulated=trial.practice,
        keeps_history=not reverse and not trial.practice,
        caveats=tuple(caveats),
        sentence=result.sentence,
        **fields,
    )


def _simulated_setting(
    pair: Pair, baseline: str, name: str, n_users: int, history_rounds: int, n_rounds: int
) -> dict[str, Any]:
    """What a run or a night is about. `baseline` is a fingerprint, and `name` that policy's name."""
    about = f"{n_users:,} {audience(history_rounds, n_rounds)}"
    if history_rounds and baseline != pair.active:
        about += f"; the history is that of {name}"
    if baseline not in (pair.candidate, pair.active):
        about += f"; both were compared with {name}"
    return {
        "about": about,
        "simulated": True,
        "keeps_history": history_rounds > 0 and baseline == pair.active,
    }


def _of_runs(pair: Pair, apart_from: UUID | None) -> Iterator[Finding]:
    """A result is mostly curves, so only its verdict leaves the database, and only for runs of the pair."""

    @cache
    def fingerprints_in(policies: str) -> list[str]:
        return [PolicySpec.model_validate(each).fingerprint for each in json.loads(policies)]

    @cache
    def read(config_without_seed: str) -> tuple[RunConfig, tuple[str, ...]]:
        """Runs that come in thousands differ by their seeds alone."""
        config = RunConfig.model_validate(json.loads(config_without_seed))
        return config, caveats_of(config)

    # A night's canary repeats a part of its run on one fixed seed, and so adds nothing.
    finished = Run.objects.filter(stored_result__isnull=False, canary_of=None).exclude(pk=apart_from)
    listed = finished.values_list("pk", KT("frozen_config__policies"))
    fingerprints = {pk: found for pk, policies in listed if pair.is_among(found := fingerprints_in(policies))}
    ids = list(fingerprints)
    for start in range(0, len(ids), _RUNS_A_QUERY):
        runs = (
            Run.objects.filter(pk__in=ids[start : start + _RUNS_A_QUERY])
            .select_related("night__schedule")
            .defer("frozen_config", "night__findings", "notes")
            .annotate(
                config_text=Cast("frozen_config", TextField()),
                verdict=KeyTextTransform("verdict", "stored_result__summary"),
                at=F("job__created_at"),
            )
        )
        for run in runs:
            config, caveats = read(_SEED.sub('"seed": 0', run.config_text))
            if finding := _of_run(pair, run, fingerprints[run.pk], config, caveats):
                yield finding


def _of_run(
    pair: Pair, run: Any, fingerprints: list[str], config: RunConfig, caveats: tuple[str, ...]
) -> Finding | None:
    verdict = Verdict.model_validate_json(run.verdict)
    by_name = dict(zip(config.policy_names, fingerprints, strict=True))
    challengers = [
        (by_name[each.challenger], Gap.of(each))
        for each in verdict.comparisons
        if each.control_against in (None, verdict.baseline)
    ]
    if (gap := gap_between(pair, fingerprints[0], challengers)) is None:
        return None
    setting = _simulated_setting(
        pair, fingerprints[0], verdict.baseline, config.n_users, config.history_rounds, config.n_rounds
    )
    setting["about"] += f"; scenario {config.scenario.name}"
    if not config.judge.is_rule:
        setting["about"] += f"; {config.judge.description}"
    source = getattr(run, "night", run)
    return Finding(
        kind="run" if source is run else "night",
        id=str(source.pk),
        name=str(source),
        path=source.get_absolute_url(),
        at=run.at,
        caveats=caveats,
        **setting,
        **gap.fields,
    )


def _of_nights_without_runs(pair: Pair) -> Iterator[Finding]:
    nights = Night.objects.filter(run=None, findings__icontains=pair.candidate)
    for night in nights.filter(findings__icontains=pair.active).select_related("schedule"):
        findings = Findings.model_validate(night.findings)
        if (setup := findings.setup) is None:
            continue
        baseline, *others = findings.readings
        if gap := gap_between(pair, baseline.settings, [(each.settings, Gap.of(each)) for each in others]):
            yield Finding(
                kind="night",
                id=str(night.pk),
                name=str(night),
                path=night.get_absolute_url(),
                at=night.slot,
                caveats=findings.caveats,
                **_simulated_setting(
                    pair,
                    baseline.settings,
                    baseline.name,
                    setup.n_users,
                    setup.history_rounds,
                    setup.n_rounds,
                ),
                **gap.fields,
            )


def _of_log_evaluations(pair: Pair, fingerprints: Mapping[str, str]) -> Iterator[Finding]:
    """An evaluation holds a policy against whatever made the log, which only a serving log can name."""
    done = LogEvaluation.objects.filter(stored_result__isnull=False, frozen_target__kind="policy")
    for evaluation in done.select_related("log", "job"):
        target, origin = evaluation.target.policy, evaluation.log.origin
        if (result := evaluation.result) is None:
            continue
        made_by = result.logger or (origin.policy if isinstance(origin, FromServing) else None)
        logger = fingerprints.get(made_by or "")
        sides = (target and target.fingerprint, logger)
        reverse = sides == (pair.active, pair.candidate)
        if not reverse and sides not in ((pair.candidate, pair.active), (pair.candidate, None)):
            continue
        if result.outcome == "unanswerable":
            gap = Gap(Outcome.INVALID, None, None)
        else:
            gap = Gap(Outcome(result.outcome), result.difference.value, result.difference.interval)
        unnamed = "The log does not name one policy as its maker, so that may not be the active one."
        replayed = ", replayed as if the users were new" if result.replay else ""
        yield Finding(
            kind="log evaluation",
            id=str(evaluation.pk),
            name=f"{evaluation} on {evaluation.log}",
            path=evaluation.get_absolute_url(),
            at=evaluation.job.created_at,
            about=f"{result.rows:,} logged tips{replayed}",
            simulated=False,
            keeps_history=False,
            caveats=result.warnings if logger else (unnamed, *result.warnings),
            **(-gap if reverse else gap).fields,
        )
