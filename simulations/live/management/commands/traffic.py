import secrets
import signal
import sys
from argparse import ArgumentParser
from contextlib import closing, nullcontext
from http import HTTPStatus
from time import monotonic
from typing import Any
from urllib.parse import quote

from django.conf import settings
from pydantic import Field, HttpUrl, field_validator

from oo_admin.commands import BadInput, ConsoleCommand, WorkFailed, flag_errors
from oo_admin.errors import ExplainedFailure, InvalidInput
from oo_admin.record import Record
from simulations.live.traffic.client import ConsoleClient, ConsoleRefused
from simulations.live.traffic.local_token import local_token
from simulations.live.traffic.player import Player
from simulations.live.traffic.users import simulated_users
from simulations.records.scenario import Scenario
from simulations.runs.requests import MAX_SEED
from simulations.runs.scenario_argument import scenario_argument

_THIS_MACHINE = ("localhost", "127.0.0.1", "[::1]")
_PRACTICE = {
    "practice": True,
    "share": 0.5,
    "reward_wait_seconds": 5,
    "reason": "Practice with oo-admin traffic.",
}
_VERDICTS = ("better", "worse", "equivalent")
_REPORT_EVERY_SECONDS = 10


class Options(Record):
    url: HttpUrl = HttpUrl("http://127.0.0.1:8000")
    token: str | None = None
    trial: str | None = None
    scenario: str = Field(default="default", min_length=1)
    n_users: int = Field(default=1000, ge=1, le=1_000_000)
    # Both are above a run's defaults: policies then differ more, so a verdict takes fewer requests.
    n_rounds: int = Field(default=30, ge=1, le=500)
    tasks_per_round: int = Field(default=16, ge=2, le=50)
    seconds: int = Field(default=300, ge=1, le=86_400)
    unanswered: float = Field(default=0, ge=0, le=1)
    seed: int = Field(default_factory=lambda: secrets.randbelow(10**9), ge=0, le=MAX_SEED)

    @field_validator("url")
    @classmethod
    def _only_an_address(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password or url.query or url.fragment or url.path != "/":
            raise ValueError("give the console's address alone, as in http://127.0.0.1:8000")
        return url

    @field_validator("token")
    @classmethod
    def _fit_for_a_header(cls, token: str) -> str:
        if not ((token := token.strip()).isascii() and token.isidentifier()):
            raise ValueError("this is no API token. One looks like oo_ followed by digits and letters")
        return token


class Command(ConsoleCommand):
    help = "Play a scenario's users against a running console. The traffic is marked as simulated."

    def add_arguments(self, parser: ArgumentParser) -> None:
        def add(flag: str, metavar: str, explanation: str) -> None:
            default = Options.model_fields[flag.removeprefix("--").replace("-", "_")].default
            parser.add_argument(flag, metavar=metavar, help=f"{explanation} (default: {default})")

        add("--url", "URL", "the console's address")
        parser.add_argument("--token", help="an API token; not needed on the console's own machine")
        parser.add_argument(
            "--trial", metavar="CHALLENGER", help="start a practice trial, and play until it has a verdict"
        )
        add("--scenario", "NAME|FILE", "a scenario of that console, or a JSON or TOML file")
        add("--n-users", "N", "the most users to play")
        add("--n-rounds", "N", "tips that each user gets")
        add("--tasks-per-round", "N", "candidates that each tip is picked from")
        add("--seconds", "N", "the longest to play")
        add("--unanswered", "SHARE", "the share of tips that get no reward, from 0 to 1")
        parser.add_argument("--seed", help="the same seed brings the same users back (default: new users)")

    def handle(self, **flags: Any) -> None:
        try:
            options = Options.checked(**{k: flags[k] for k in Options.model_fields if flags[k] is not None})
        except InvalidInput as refusal:
            raise flag_errors(refusal) from None
        if not options.token and options.url.host not in _THIS_MACHINE:
            raise BadInput("--token: Required, since --url is not an address of this machine.")
        try:
            with (
                nullcontext(options.token) if options.token else local_token("oo-admin traffic") as token,
                closing(ConsoleClient(str(options.url).removesuffix("/"), token)) as console,
            ):
                self._play(console, options)
        except ConsoleRefused as refusal:
            raise _explained(refusal, options) from None
        except ExplainedFailure as failure:
            raise WorkFailed(str(failure)) from None
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)

    def _play(self, console: ConsoleClient, options: Options) -> None:
        scenario = _scenario(console, options.scenario)
        if scenario.remembers:
            raise BadInput(
                f"--scenario: The users of '{scenario.name}' remember, and practice traffic works out their "
                "requests and reactions before any pick is known. Choose a scenario without memory."
            )
        trial = self._practice_trial(console, options.trial)
        self._say(f"Watch the traffic at {console.url}/live/?simulated=true")
        users = simulated_users(
            scenario,
            options.seed,
            options.n_users,
            options.n_rounds,
            options.tasks_per_round,
            options.unanswered,
        )
        player = Player(console, users)
        started = reported = monotonic()

        def is_enough() -> bool:
            nonlocal reported
            if monotonic() - reported >= _REPORT_EVERY_SECONDS:
                reported = monotonic()
                self._say(f"{player.users:,} users and {player.tips.total():,} tips so far.")
            if not (trial and options.trial):
                return False
            now = console.call(trial)
            return bool(now["status"] != "running" or now["outcome"] in _VERDICTS)

        try:
            player.play(options.seconds, is_enough)
        finally:
            if player.tips:
                picks = ", ".join(f"{count:,} by {policy}" for policy, count in player.tips.most_common())
                seconds = monotonic() - started
                self.stdout.write(
                    f"Played {player.users:,} users with seed {options.seed} in {seconds:.0f} s."
                    f" They answered {player.answered:,} of {player.tips.total():,} tips: {picks}."
                )
        if trial:
            self._conclude(console.call(trial))

    def _practice_trial(self, console: ConsoleClient, challenger: str | None) -> str | None:
        """The API's path for the trial that this traffic feeds, if there is one."""
        trial = next(iter(console.call("/api/v1/trials?status=running")["items"]), None)
        if trial and challenger and not (trial["practice"] and trial["challenger"] == challenger):
            kind = "practice trial" if trial["practice"] else "trial on real users"
            raise BadInput(
                f"--trial: One trial runs at a time, and a {kind} of {trial['challenger']} is running:"
                f" {trial['url']}"
            )
        if trial and not trial["practice"]:
            self._say(
                f"The running trial of {trial['challenger']} is a real one, and will ignore this traffic."
            )
            return None
        if challenger and not trial:
            try:
                trial = console.call("/api/v1/trials", _PRACTICE | {"challenger": challenger})
            except ConsoleRefused as refusal:
                raise BadInput(f"--trial: {refusal}") from None
        if not trial:
            return None
        self._say(f"Watch the practice trial of {trial['challenger']} at {trial['url']}")
        return f"/api/v1/trials/{trial['id']}"

    def _conclude(self, trial: dict[str, Any]) -> None:
        self.stdout.write(trial["sentence"])
        if trial["status"] != "running":
            self.stdout.write(f"The trial has ended: {trial['url']}")
            return
        more = "" if trial["outcome"] in _VERDICTS else "Run this command again to send it more users. "
        self.stdout.write(
            f"The trial is still running. {more}Stop it before you start another: {trial['url']}"
        )

    def _say(self, progress: str) -> None:
        self.stderr.write(progress, style_func=str)


def _scenario(console: ConsoleClient, text: str) -> Scenario:
    name = scenario_argument(text)
    if isinstance(name, Scenario):
        return name
    try:
        return Scenario.checked(**console.call(f"/api/v1/scenarios/{quote(name, errors='replace')}"))
    except InvalidInput as refusal:
        raise WorkFailed(f"{console.url} sent no scenario that this version can read: {refusal}") from None
    except ConsoleRefused as refusal:
        if refusal.status == HTTPStatus.NOT_FOUND:
            raise BadInput(f"--scenario: {refusal}") from None
        raise


def _explained(refusal: ConsoleRefused, options: Options) -> BadInput | WorkFailed:
    if refusal.status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return WorkFailed(f"The console refused a request with status {refusal.status}: {refusal}")
    if options.token:
        return BadInput(f"--token: {refusal}")
    return BadInput(
        f"The console at {options.url} does not keep its data in {settings.OO_HOME}."
        " Set OO_HOME as it does, or give --token."
    )
