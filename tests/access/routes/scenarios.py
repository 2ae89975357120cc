from tests.harness.access import MAINTAINER, VIEWER, Route
from tests.harness.scenarios import stored_scenario


def stored():
    return [stored_scenario().pk]


ROUTES = {
    "scenarios:list": Route(VIEWER),
    "scenarios:detail": Route(VIEWER, stored),
    "scenarios:export": Route(VIEWER, lambda: ["default", "toml"]),
    "scenarios:new": Route(MAINTAINER),
    "scenarios:import": Route(MAINTAINER),
    **{
        f"scenarios:{name}": Route(MAINTAINER, stored)
        for name in (
            "clone",
            "about",
            "mix",
            "tasks",
            "backlog",
            "rewards",
            "persona",
            "remove_persona",
            "delete",
        )
    },
    **{
        f"scenarios:{name}": Route(MAINTAINER, stored)
        for name in ("feature", "remove_feature", "distribution", "action", "remove_action")
    },
}
