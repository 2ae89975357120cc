"""What someone asks of logs, by form or JSON. Every refusal is an `InvalidInput`."""

from datetime import UTC, date, datetime, time, timedelta

from pydantic import Field

from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.record import Record
from oo_admin.tables.names import match_key, quoted
from oo_admin.typed_text import Name, Title
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.feature_list import ACTION, DEFAULT_FEATURES
from policies.selectors import all_names, available_policies
from simulations.logs.evaluation.records import Target
from simulations.logs.records import Contents, FromServing
from simulations.scenarios.selectors import free_name


class ServingImport(Record):
    policy: str | None = Field(default=None, description="Only what it served. By default, any policy's.")
    first_day: date | None = Field(default=None, description="In UTC.")
    last_day: date | None = Field(default=None, description="In UTC.")
    name: Title = ""

    def origin(self) -> FromServing:
        first, last = self.first_day, self.last_day
        if self.policy is not None and self.policy not in all_names():
            hint = did_you_mean(self.policy, all_names())
            raise InvalidInput({"policy": f"There is no policy named {quoted(self.policy)}.{hint}"})
        if first and last and last < first:
            raise InvalidInput({"last_day": "Must not be before the first day."})
        if last == date.max:
            raise InvalidInput({"last_day": f"Must be before {date.max}."})
        return FromServing(
            policy=self.policy,
            since=first and datetime.combine(first, time.min, UTC),
            until=last and datetime.combine(last + timedelta(days=1), time.min, UTC),
        )


class LogEvaluationRequest(Record):
    """With neither a policy nor a column, the target is the uniform policy."""

    policy: str | None = Field(default=None, description="A registered local policy.")
    column: str | None = Field(default=None, description="One of the log's `target_columns`.")
    actions: int | None = Field(
        default=None, description="How many the uniform policy picks from, in a log without candidates."
    )

    def target(self, contents: Contents) -> Target:
        given = list(self.model_dump(exclude_none=True))
        if len(given) > 1:
            raise InvalidInput({given[1]: f"Give either {given[0]} or {given[1]}, but not both."})
        if self.policy is not None:
            return Target(kind="policy", policy=_policy(self.policy, contents))
        if self.column is not None:
            if self.column not in contents.target_columns:
                known = ", ".join(map(quoted, contents.target_columns)) or "none"
                raise InvalidInput({"column": f"Must be among the log's target columns, which are: {known}."})
            return Target(kind="column", column=self.column)
        if given and contents.mean_candidates:
            raise InvalidInput({"actions": "This log lists each decision's candidates, which settles that."})
        return Target.checked(actions=self.actions)


def _policy(name: str, contents: Contents) -> PolicySpec:
    policies = available_policies()
    if name not in policies:
        problem = f"No available policy is named {quoted(name)}.{did_you_mean(name, policies)}"
        raise InvalidInput({"policy": problem})
    if reason := why_not_offered(policies[name], contents):
        raise InvalidInput({"policy": reason})
    return policies[name]


def why_not_offered(spec: PolicySpec, contents: Contents) -> str | None:
    """One that lacks only the team's own features is offered, since they may just be named otherwise."""
    # It brings pyarrow with it.
    from simulations.logs.evaluation.requirements import why_not_a_target

    if reason := contents.why_no_policy or why_not_a_target(spec):
        return reason
    absent = ", ".join(f"'{name}'" for name in lacking(spec, contents) if name in DEFAULT_FEATURES)
    return f"{spec.name} reads {absent}, which this log lacks." if absent else None


def lacking(spec: PolicySpec, contents: Contents) -> list[str]:
    """From the log's summary. The evaluation itself refuses, and gives the whole cause."""
    held = {match_key(each.name) for each in contents.features} | {"hour", "weekday", ACTION}
    held |= set(DEFAULT_FEATURES) if contents.has_tip_features else set()
    return [name for name in spec.reads if match_key(name) not in held]


class FitRequest(Record):
    name: Name = Field(description="Of the scenario to add.")

    def scenario_name(self) -> str:
        name = " ".join(self.name.split())
        if free_name(name) != name:
            raise InvalidInput({"name": f"There is already a scenario named '{name}'."})
        return name
