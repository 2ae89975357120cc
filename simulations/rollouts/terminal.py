"""Episodes on a terminal and in an output folder."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from oo_admin.commands import BadInput
from oo_admin.files import as_json, check_writable, write_whole
from oo_admin.text import printable
from simulations.rollouts.prompt import WEEKDAYS
from simulations.rollouts.records import Episode, EpisodeRound, EpisodeSettings, Message
from simulations.rollouts.summary import Summary, summarise

RESULT_FILE = "result.json"
_OUR_FILES = re.compile(r"(?:result|episode-\d+)\.json(?P<age>|\.old|\.old\.(?P<number>\d+))", re.ASCII)


def prepare_folder(folder: Path, seeds: Sequence[int]) -> None:
    """Make the folder, and refuse it before the work starts if a file could not be written there.

    Earlier results get `.old` after their names, so that they cannot pass for this work's, even if it fails.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        problem = "It is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise BadInput(f"--output-dir: cannot use {folder}: {problem}.") from error
    if not os.access(folder, os.W_OK | os.X_OK):
        raise BadInput(f"--output-dir: {folder} is not writable.")
    for name in (RESULT_FILE, *map(_episode_file, seeds)):
        check_writable(folder / name, "--output-dir")
    try:
        _set_aside(folder)
    except OSError as error:
        raise BadInput(f"--output-dir: cannot set {error.filename} aside: {error.strerror}.") from error


def _set_aside(folder: Path) -> None:
    """The latest results end in `.old`. Those that already do get the next free number after it."""
    ours = {path: match for path in folder.iterdir() if (match := _OUR_FILES.fullmatch(path.name))}
    if all(match["age"] or not path.is_file() for path, match in ours.items()):
        return
    number = 1 + max(int(match["number"] or 0) for match in ours.values())
    for age, ending in ((".old", number), ("", "old")):
        for path, match in ours.items():
            if match["age"] == age and path.is_file():
                path.replace(f"{path}.{ending}")


def prompt_document(seed: int, messages: Sequence[Message]) -> dict[str, Any]:
    return {**_heading(messages), "seed": seed, "messages": [each.model_dump() for each in messages]}


def _heading(messages: Sequence[Message]) -> dict[str, str]:
    """`prompt` is the text that a command reads."""
    return {
        "created_at_utc": datetime.now(UTC).isoformat(),
        "prompt": "\n\n".join(each.content for each in messages),
    }


def write_results(folder: Path, settings: EpisodeSettings, episodes: Sequence[Episode], **more: str) -> None:
    """`result.json` comes last, so whoever finds it finds its episodes' files too."""
    documents = [
        {**_heading(each.messages), "failed": each.failed, **each.model_dump(mode="json")}
        for each in episodes
    ]
    for episode, document in zip(episodes, documents, strict=True):
        write_whole(folder / _episode_file(episode.seed), [as_json(document)])
    result = {
        "format": 1,
        "created_at_utc": datetime.now(UTC).isoformat(),
        **more,
        **({"policy": settings.policy.name} if settings.policy else {}),
        "settings": {
            **settings.model_dump(exclude={"scenario", "policy"}),
            "scenario": settings.scenario.name,
        },
        "seeds": [each.seed for each in episodes],
        "summary": summarise(episodes).model_dump(),
        "episodes": documents,
    }
    write_whole(folder / RESULT_FILE, [as_json(result)])


def _episode_file(seed: int) -> str:
    return f"episode-{seed}.json"


def report(episodes: Sequence[Episode]) -> str:
    """Every step, then the summary, as plain text in which nothing can steer the terminal."""
    lines = [line for episode in episodes for line in _episode_lines(episode)]
    return "\n".join(
        printable(line.replace("\n", " ")) for line in [*lines, *_summary_lines(summarise(episodes))]
    )


def _episode_lines(episode: Episode) -> Iterator[str]:
    yield f"Seed {episode.seed}"
    if episode.failed:
        yield f"  Failed: {episode.failure}"
    else:
        yield "  round  time       pick  action   dwell, s  reward   total  tip"
        yield from map(_step_line, episode.steps)
        yield from (f"  {problem.message}" for problem in episode.problems)
        yield (
            f"  {'Complete' if episode.complete else 'Not complete'}. Reward {episode.total_reward:+.2f}, "
            f"final score {episode.final_score:.2f}. The goal, a complete plan that scores above "
            f"{episode.goal_threshold:g}, is {'met' if episode.goal_met else 'not met'}."
        )
    yield ""


def _step_line(step: EpisodeRound) -> str:
    terms = ", ".join(f"{term} {reward:+g}" for term, reward in step.reward_terms.items())
    note = f"{step.tip.content} ({terms})" if step.tip else f"({terms})"
    if step.clamped:
        note += f", clamped from {step.requested}"
    pick = "-" if step.position is None else step.position
    dwell = "-" if step.dwell_ms is None else f"{step.dwell_ms / 1000:.1f}"
    return (
        f"  {step.round:>5}  {WEEKDAYS[step.day_of_week][:3]} {step.hour:02}:00  {pick:>4}  "
        f"{step.action or 'no-op':<7}  {dwell:>8}  {step.reward:>+6.2f}  {step.running_total:>+6.2f}  {note}"
    )


def _summary_lines(summary: Summary) -> Iterator[str]:
    def shown(value: float | None) -> str:
        return "undefined" if value is None else f"{value:.3f}"

    yield (
        f"Episodes: {summary.episode_count}. Complete {summary.complete_rate:.0%}, "
        f"goal met {summary.goal_rate:.0%}, failed {summary.failed_rate:.0%}."
    )
    yield f"Mean reward {shown(summary.mean_total_reward)}, final score {shown(summary.mean_final_score)}."
    yield (
        f"Correlation of reward with final score {shown(summary.reward_final_score_correlation)}, "
        f"with the goal {shown(summary.reward_goal_correlation)}."
    )
