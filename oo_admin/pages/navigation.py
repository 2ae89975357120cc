"""The sidebar, in the order of a policy's way from an idea to real people."""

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


# It must fit a window of 1280 by 800. What is used rarely belongs in `SETTINGS`.
SIDEBAR: dict[str, list[Item]] = {
    "": [Item("Home", "home", "home")],
    "Simulate": [
        Item("Runs", "runs:list", "list"),
        Item("Policies", "policies:list", "robot"),
        Item("Scenarios", "scenarios:list", "world", question="What if our users are different?"),
        Item("Model evaluations", "rollouts:list", "flask"),
    ],
    "Improve": [
        Item("Training", "training:list", "users", question="Can new users start from what others taught?"),
        Item("Sweeps", "sweeps:list", "adjustments", question="Which parameters work best?"),
        Item("Tuning", "tuning:list", "wand", question="Which readable rules would help a policy?"),
    ],
    "Check": [
        Item("Real logs", "logs:list", "upload", question="Does it hold for what people really did?"),
        Item("Experiments", "experiments:list", "chart", question="Which policy suits whom?"),
    ],
    "Ship": [
        Item("Trials", "trials:list", "git-compare", question="Is it better for a share of real users?"),
        Item("Promotions", "promotion:history", "rocket"),
    ],
    "Watch": [
        Item("Live", "live:overview", "trending-up", question="How are real users doing?"),
        Item("Served users", "serving:users", "user"),
        Item("Decision log", "serving:log", "database"),
        Item("Nightly", "nightly:list", "moon", question="Has anything got worse since yesterday?"),
        Item("Alerts", "alerts:list", "alert", question="Who is told when something goes wrong?"),
    ],
}
# The menu at the sidebar's foot.
SETTINGS = [
    Item("Status", "health:status", "heartbeat"),
    Item("Audit log", "audit", "history"),
    Item("Users", "admin:auth_user_changelist", "users", "auth.change_user"),
    Item("API tokens", "tokens:list", "key"),
    Item("API reference", "api_reference", "file"),
    Item("Change password", "password_change", "edit"),
]
GUIDE = [item for items in SIDEBAR.values() for item in items if item.question]


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    icon: str
    current: bool


def sidebar(request: HttpRequest) -> dict[str, list[Link]]:
    """The groups of links that this user may follow."""
    groups = {group: _links(request, items) for group, items in SIDEBAR.items()}
    return {group: links for group, links in groups.items() if links}


def _links(request: HttpRequest, items: list[Item]) -> list[Link]:
    """The current one has the longest URL that the path starts with."""
    urls = {
        item: reverse(item.url_name)
        for item in items
        if item.permission is None or request.user.has_perm(item.permission)
    }
    above = [
        url for url in urls.values() if request.path == url or (url != "/" and request.path.startswith(url))
    ]
    current = max(above, key=len, default=None)
    return [Link(item.label, url, item.icon, url == current) for item, url in urls.items()]


def navigation(request: HttpRequest) -> dict[str, object]:
    """Context processor. Lazy, because polled fragments have no sidebar."""
    return {
        "navigation": SimpleLazyObject(lambda: sidebar(request)),
        "settings_menu": SimpleLazyObject(lambda: _links(request, SETTINGS)),
    }
