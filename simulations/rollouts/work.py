"""An evaluation as a job: one step for every few seeds, then the standings."""

from functools import partial
from typing import Any

from oo_admin.jobs.kinds import JobFailed, Save
from oo_admin.jobs.lease import Lease
from oo_admin.llm.client import Answer, Asker, Question, Unreadable
from simulations.rollouts.episode import failed_episode, messages, play, play_policy
from simulations.rollouts.models import Evaluation, StoredEpisode
from simulations.rollouts.plan import NoPlan, parse_plan
from simulations.rollouts.prompt import MAX_TOKENS
from simulations.rollouts.records import Episode, EpisodeSettings
from simulations.rollouts.services import outlines_of
from simulations.rollouts.standings import compare
from simulations.runs.engine_check import require_this_engine
from simulations.runs.freezing import built_in_for


class EvaluationWork:
    def perform(self, lease: Lease) -> Save:
        evaluation = Evaluation.objects.get(pk=lease.job_id)
        require_this_engine(evaluation.engine_version, "evaluation", "episodes")
        settings, first = evaluation.settings, lease.index * evaluation.seeds_per_step
        # A step that is done again keeps the episodes that were answered.
        played = set(evaluation.episodes.values_list("seed", flat=True))
        own = enumerate(evaluation.seeds[first : first + evaluation.seeds_per_step], start=first)
        seeds = {index: seed for index, seed in own if seed not in played}
        with Asker(evaluation.model, lease.job_id) as asker:
            questions = [_question(evaluation, seed) for seed in seeds.values()]
            answers = asker.ask(questions, partial(_require_plan, settings), lease.report)

        rows = []
        for (index, seed), answer in zip(seeds.items(), answers, strict=True):
            lease.check()
            episode = _episode(settings, seed, answer)
            rows.append(
                StoredEpisode(
                    evaluation=evaluation,
                    index=index,
                    seed=seed,
                    record=episode.model_dump(mode="json"),
                    outline=_outline(episode),
                    built_in={
                        name: _outline(play_policy(settings, seed, spec))
                        for name, spec in built_in_for(settings.scenario).items()
                    },
                )
            )

        def save() -> None:
            StoredEpisode.objects.bulk_create(rows)

        return save

    def finish(self, lease: Lease) -> Save:
        evaluation = Evaluation.objects.get(pk=lease.job_id)
        episodes = outlines_of(evaluation)
        if len(episodes) != evaluation.n_seeds:
            raise JobFailed(
                "Some of this evaluation's episodes are missing from the database: start it again."
            )
        by_seed = list(evaluation.episodes.values_list("built_in", flat=True))
        built_in = [
            (spec, [Episode.model_validate(each[name]) for each in by_seed])
            for name, spec in built_in_for(evaluation.settings.scenario).items()
            # One that an upgrade added midway has not played every seed.
            if all(name in each for each in by_seed)
        ]
        standings = compare(episodes, built_in, evaluation.n_rounds)
        evaluation.stored_standings = standings.model_dump(mode="json")
        evaluation.complete_rate = standings.summary.complete_rate
        evaluation.goal_rate = standings.summary.goal_rate
        evaluation.mean_reward = standings.mean_reward if standings.all_complete else None
        return evaluation.save


def _question(evaluation: Evaluation, seed: int) -> Question:
    system, user = messages(evaluation.settings, seed)
    # With the id as its sample number, the cache answers this evaluation's retries and no other evaluation.
    return Question(
        system.content,
        user.content,
        sample=evaluation.pk.int,
        env={"OO_SEED": str(seed)},
        max_tokens=MAX_TOKENS,
    )


def _require_plan(settings: EpisodeSettings, text: str) -> str:
    try:
        parse_plan(text, settings.n_rounds)
    except NoPlan as error:
        raise Unreadable(str(error)) from None
    return text


def _episode(settings: EpisodeSettings, seed: int, answer: Answer[str]) -> Episode:
    if answer.failure:
        return failed_episode(settings, seed, answer.failure.message, answer.text or None)
    return play(settings, seed, answer.text)


def _outline(episode: Episode) -> dict[str, Any]:
    return episode.model_dump(mode="json", exclude={"messages", "completion", "plan", "problems", "steps"})
