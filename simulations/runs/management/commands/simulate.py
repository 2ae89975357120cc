from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from oo_admin.commands import ConsoleCommand, GateNotMet
from oo_admin.errors import InvalidInput
from oo_admin.files import check_writable
from oo_admin.jobs.terminal import wait_for
from simulations.records.config import JudgeMode, RunConfig
from simulations.records.result import Outcome
from simulations.runs.config_file import Study
from simulations.runs.file_judging.phases import add_phase_flags, files_for, hand_out, take_responses
from simulations.runs.requests import RunRequest
from simulations.runs.services import start_run
from simulations.runs.terminal import deliver


class Command(ConsoleCommand):
    help = "Compare policies in one simulated world. The run is stored, and shows in the console."

    def add_arguments(self, parser: ArgumentParser) -> None:
        def add(flag: str, explanation: str, **options: Any) -> None:
            default = RunRequest.model_fields[flag.removeprefix("--").replace("-", "_")].default
            shown = " ".join(default) if isinstance(default, tuple) else default
            parser.add_argument(flag, help=f"{explanation} (default: {shown})", **options)

        parser.add_argument("--config", type=Path, metavar="FILE", help="JSON or TOML; flags override it")
        add("--n-users", "simulated users", type=int, metavar="N")
        add("--n-rounds", "tips that each user gets from each policy", type=int, metavar="N")
        add("--history-rounds", "tips from the baseline first, which all learn from", type=int, metavar="N")
        add("--tasks-per-round", "candidates that each tip is picked from", type=int, metavar="N")
        add("--seed", "the same seed gives the same world", type=int)
        add("--policies", "the baseline, then challengers; NAME@LABEL is a copy", nargs="+", metavar="NAME")
        add("--scenario", "a scenario's name, or a JSON or TOML file", metavar="NAME|FILE")
        add("--min-effect", "the smallest difference in reward per tip worth having", type=float, metavar="X")
        parser.add_argument(
            "--judge",
            type=lambda name: "file" if name == "claude-code" else name,
            choices=get_args(JudgeMode),
            help="who says how users react (default: rule; command with --judge-command; file with --phase)",
        )
        parser.add_argument("--no-llm", dest="judge", action="store_const", const="rule", help="--judge rule")
        parser.add_argument("--judge-command", metavar="CMD", help="reads a prompt, prints a judgment")
        parser.add_argument("--wave-rounds", type=int, metavar="N", help="judge by file every N rounds")
        add_phase_flags(parser)
        parser.add_argument("--ml-url", metavar="URL", help="send linucb-v1 and egreedy-v1 to this service")
        parser.add_argument("--queue", action="store_true", help="hand the run to the workers and wait")
        parser.add_argument("--no-events", action="store_true", help="leave the events out of the file")
        parser.add_argument(
            "--fail-if-worse", action="store_true", help="exit 3 if a challenger is worse or loses users"
        )
        parser.add_argument("--out", type=Path, metavar="FILE", help="write the result here, as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        check_writable(options["out"])
        implied = "file" if options["phase"] else None
        options["judge"] = options["judge"] or (implied if options["judge_command"] is None else "command")
        flags = {field: options[field] for field in RunRequest.model_fields if options[field] is not None}
        study = Study(options["config"], flags)
        files = files_for(options | {"judge": study.request.judge_mode})

        here = not options["queue"]
        if files and options["phase"] == "reward":
            run, applied = take_responses(files, options["allow_missing"], here)
            self.stderr.write(str(applied), style_func=str)
        else:
            run = start_run(self._config(study, options), name=study.request.name, here=here)
        if not here:
            self.stdout.write(str(run.pk))
            self.stdout.flush()
        wait_for(run.job, "Simulating", here)
        if files and run.job.is_waiting:
            self.stdout.write(hand_out(run, files))
            return
        result = deliver(run, files.out if files else options["out"], with_events=not options["no_events"])

        contenders = (each for each in result.verdict.comparisons if not each.role)
        worse = [each.challenger for each in contenders if each.outcome is Outcome.WORSE or each.loses_users]
        if worse and options["fail_if_worse"]:
            raise GateNotMet(f"Worse than {result.verdict.baseline}: {', '.join(worse)}.")

    def _config(self, study: Study, options: dict[str, Any]) -> RunConfig:
        try:
            config = study.request.frozen(options["judge_command"])
            if options["ml_url"] is not None:
                config = self._send_to_service(config, options["ml_url"])
        except InvalidInput as error:
            raise study.bad_input(error) from error
        return config

    def _send_to_service(self, config: RunConfig, url: str) -> RunConfig:
        # Imported here, so that local runs do not pay for httpx.
        from simulations.runs.ml_url import send_to_service

        config = send_to_service(config, url)
        if local := [policy.name for policy in config.policies if policy.is_local]:
            self.stderr.write(f"Run by the console, not the service: {', '.join(local)}.", style_func=str)
        return config
