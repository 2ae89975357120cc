from oo_admin.pages.lists import ListPage
from simulations.runs.tables import RunFilters, RunTable, listed_runs


class RunList(ListPage):
    template_name = "runs/list.html"
    queryset = listed_runs()
    table_class = RunTable
    filterset_class = RunFilters
    title = "Runs"
    subtitle = "Every comparison of policies on simulated users, with its verdict."
    empty_title = "No runs yet"
    empty_text = "A run shows several policies the same simulated users, and says which does better."
    create_url = "runs:new"
    create_label = "New run"
    create_permission = "runs.add_run"
