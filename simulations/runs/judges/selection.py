"""Which judge a new run may have. Only the operator's own flag or settings name a model or a command."""

from oo_admin.errors import InvalidInput
from oo_admin.llm.configuration import available_models, configured_command, configured_model
from oo_admin.model_spec import ModelSpec
from simulations.records.config import JudgeMode, JudgeSpec, RunConfig


def judge_for(mode: JudgeMode, wave_rounds: int | None, command: str | None) -> JudgeSpec:
    """`command` comes from the command line and nowhere else. Raises `InvalidInput`."""
    if wave_rounds is not None and mode != "file":
        raise InvalidInput({"wave_rounds": "Only a run that is judged by file has waves."})
    if command is not None and mode != "command":
        raise InvalidInput({"judge_command": f"It cannot be used with --judge {mode}."})
    if command is not None:
        if not command.strip():
            raise InvalidInput({"judge_command": "Must not be empty."})
        return JudgeSpec(mode=mode, model=ModelSpec(backend="command", command=command))
    if mode not in ("llm", "command"):
        return JudgeSpec(mode=mode, wave_rounds=wave_rounds)
    try:
        return JudgeSpec(mode=mode, model=configured_model() if mode == "llm" else configured_command())
    except InvalidInput as refusal:
        raise InvalidInput({"judge": refusal.reasons}) from None


def can_repeat(judge: JudgeSpec) -> bool:
    return judge.model is None or judge.model == available_models().get(judge.mode)


def check_repeatable(judge: JudgeSpec) -> None:
    if not can_repeat(judge):
        raise InvalidInput(
            {"judge": "This run's judge was given on the command line, or is no longer configured."}
        )


def check_oracle(config: RunConfig) -> None:
    if not config.judge.is_rule and any(policy.is_reference for policy in config.policies):
        raise InvalidInput(
            {"policies": "The oracle needs the rule judge: no other knows what each tip is worth."}
        )
