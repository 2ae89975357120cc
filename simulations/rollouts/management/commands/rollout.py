from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oo_admin.commands import ConsoleCommand, WorkFailed, flag_errors, flag_of
from oo_admin.errors import InvalidInput
from oo_admin.files import as_json, check_writable, write_whole
from oo_admin.jobs.models import Status
from oo_admin.jobs.terminal import wait_for
from oo_admin.text import printable
from simulations.rollouts import arguments
from simulations.rollouts.episode import messages, play
from simulations.rollouts.records import Episode, EpisodeSettings
from simulations.rollouts.services import check_evaluation, episodes_of, start_evaluation
from simulations.rollouts.terminal import prepare_folder, prompt_document, report, write_results


class Command(ConsoleCommand):
    help = "Try a model or a script as the policy: it plans one user's tips, and the plan is played."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        prompt = _add_action(actions, "prompt", "write the messages that ask for one seed's plan")
        prompt.add_argument("--seed", default="0", metavar="N", help="default: %(default)s")
        prompt.add_argument("--output-file", type=Path, metavar="FILE", help="default: standard output")

        replay = _add_action(actions, "replay", "play a completion or a plan")
        monitor = _add_action(actions, "monitor", "play one completion or plan across seeds")
        for each, default_seeds in ((replay, "0"), (monitor, "0,1,2")):
            source = each.add_mutually_exclusive_group(required=True)
            source.add_argument("--completion-file", type=Path, metavar="FILE", help="a model's answer")
            source.add_argument("--action-plan-file", type=Path, metavar="FILE", help="a JSON array")
            seeds = each.add_mutually_exclusive_group()
            seeds.add_argument("--seed", metavar="N")
            seeds.add_argument("--seeds", default=default_seeds, metavar="0,1,2", help="default: %(default)s")

        evaluate = _add_action(actions, "evaluate", "play a fresh completion for each seed, and store it all")
        source = evaluate.add_mutually_exclusive_group(required=True)
        source.add_argument(
            "--completion-command", metavar="CMD", help="gets the prompt on standard input, and OO_SEED"
        )
        source.add_argument("--llm", action="store_true", help="ask the configured model instead")
        evaluate.add_argument("--seeds", default="0,1,2", metavar="0,1,2", help="default: %(default)s")
        evaluate.add_argument("--label", help="its name in the console (default: that of --policy, or model)")

        for each in (prompt, evaluate):
            each.add_argument("--policy", metavar="NAME", help="a registered model, whose playbook is added")
        for name in ("replay", "monitor", "evaluate"):
            actions.choices[name].add_argument(
                "--output-dir",
                type=Path,
                default=Path("rollouts", name),
                metavar="DIR",
                help="made if missing (default: %(default)s)",
            )

    def handle(self, *args: Any, **options: Any) -> None:
        settings = arguments.settings_argument(options)
        seeds = arguments.seeds_argument(options)
        if options["action"] == "prompt":
            self._prompt(settings, seeds[0], options["output_file"])
        elif options["action"] == "evaluate":
            self._evaluate(settings, seeds, options)
        else:
            self._replay(settings, seeds, options)

    def _prompt(self, settings: EpisodeSettings, seed: int, out: Path | None) -> None:
        text = as_json(prompt_document(seed, messages(settings, seed)))
        if out:
            check_writable(out, "--output-file")
            write_whole(out, [text])
        else:
            self.stdout.write(text)

    def _replay(self, settings: EpisodeSettings, seeds: Sequence[int], options: dict[str, Any]) -> None:
        if options["completion_file"]:
            completion = arguments.completion_argument(options["completion_file"])
        else:
            completion = arguments.plan_argument(options["action_plan_file"], settings.n_rounds)
        prepare_folder(options["output_dir"], seeds)
        self._deliver(options["output_dir"], settings, [play(settings, seed, completion) for seed in seeds])

    def _evaluate(self, settings: EpisodeSettings, seeds: Sequence[int], options: dict[str, Any]) -> None:
        model = arguments.model_argument(options["completion_command"])
        label = options["label"]
        if label is None:
            label = settings.policy.name if settings.policy else "model"
        try:
            check_evaluation(seeds, label)
        except InvalidInput as error:
            raise flag_errors(error) from None
        prepare_folder(options["output_dir"], seeds)
        evaluation = start_evaluation(settings, seeds, model, label, None, here=True)
        self.stderr.write(f"Stored as evaluation {evaluation.pk}.", style_func=str)
        try:
            wait_for(evaluation.job, "Evaluating", here=True)
        except WorkFailed as failure:
            if evaluation.job.status != Status.FAILED:
                raise
            raise WorkFailed(
                f"{printable(str(failure))}\nNo file was written. The answers so far are kept: "
                f"retry it in the console, at {evaluation.get_absolute_url()}"
            ) from None
        about = {"evaluation_id": str(evaluation.pk), "label": evaluation.label, "model": model.label}
        self._deliver(options["output_dir"], settings, episodes_of(evaluation), **about)

    def _deliver(
        self, folder: Path, settings: EpisodeSettings, episodes: Sequence[Episode], **more: str
    ) -> None:
        write_results(folder, settings, episodes, **more)
        self.stdout.write(report(episodes))
        self.stderr.write(printable(f"The files are in {folder}."), style_func=str)
        if all(each.failed for each in episodes):
            raise WorkFailed(
                printable(f"Every episode failed. Seed {episodes[0].seed}: {episodes[0].failure}")
            )


def _add_action(actions: Any, name: str, explanation: str) -> ArgumentParser:
    parser: ArgumentParser = actions.add_parser(name, help=explanation, description=explanation)
    parser.add_argument("--scenario", default="default", metavar="NAME|FILE", help="default: %(default)s")
    for field, meaning in (
        ("n_rounds", "rounds in an episode"),
        ("tasks_per_round", "candidates in a round"),
        ("goal_threshold", "the goal is a final score above this"),
    ):
        default = EpisodeSettings.model_fields[field].default
        words = f"{meaning} (default: {default})"
        parser.add_argument(flag_of(field), type=type(default), default=default, metavar="N", help=words)
    return parser
