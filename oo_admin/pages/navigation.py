"""The sidebar, grouped by what people come to do."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import SimpleLazyObject


@dataclass(frozen=True)
class Item:
    label: str
    url_name: str
    icon: str
    permission: str | None = None
    # What the page answers. An item with a question is also offered on the home page, to everyone.
    question: str = ""


SIDEBAR: dict[str, list[Item]] = {
    "Compare": [
        Item("Home", "home", "home"),
        Item("New run", "runs:new", "plus", "runs.add_run"),
        Item("Runs", "runs:list", "list"),
        Item("Policies", "policies:list", "robot"),
        Item("Scenarios", "scenarios:list", "world", question="What if our users are different?"),
        Item("Model evaluations", "rollouts:list", "flask"),
    ],
    "Improve": [
        Item("Sweeps", "sweeps:list", "adjustments", question="Which parameters work best?"),
        Item("Tuning", "tuning:list", "wand", question="Which readable rules would help a policy?"),
        Item("Experiments", "experiments:list", "chart", question="Which policy suits whom?"),
        Item("Real logs", "logs:list", "upload", question="Does it hold for what people really did?"),
    ],
    "Serve": [
        Item("Promotions", "promotion:history", "rocket"),
        Item("Served users", "serving:users", "user"),
        Item("Decision log", "serving:log", "database"),
    ],
    "Automate": [
        Item("Nightly", "nightly:list", "moon", question="Has anything got worse since yesterday?"),
        Item("Alerts", "alerts:list", "alert"),
        Item("API tokens", "tokens:list", "key"),
        Item("API reference", "api_reference", "file"),
    ],
    "Operate": [
        Item("Status", "health:status", "heartbeat"),
        Item("Audit log", "audit", "history"),
        Item("Users", "admin:auth_user_changelist", "users", "auth.change_user"),
    ],
}
GUIDE = [item for items in SIDEBAR.values() for item in items if item.question]


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    icon: str
    current: bool


def sidebar(request: HttpRequest) -> dict[str, list[Link]]:
    """The links this user may follow. The current one has the longest URL that the path starts with."""
    urls = {
        item: reverse(item.url_name)
        for items in SIDEBAR.values()
        for item in items
        if item.permission is None or request.user.has_perm(item.permission)
    }
    above = [
        url for url in urls.values() if request.path == url or (url != "/" and request.path.startswith(url))
    ]
    current = max(above, key=len, default=None)
    groups = {
        group: [
            Link(item.label, urls[item], item.icon, urls[item] == current) for item in items if item in urls
        ]
        for group, items in SIDEBAR.items()
    }
    return {group: links for group, links in groups.items() if links}


def navigation(request: HttpRequest) -> dict[str, object]:
    """Context processor. Lazy, because polled fragments have no sidebar."""
    return {"navigation": SimpleLazyObject(lambda: sidebar(request))}
