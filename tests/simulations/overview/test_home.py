import re

from oo_admin.jobs.services import cancel_job, retry_job
from tests.harness.runs import finished_run, unfinished_run


def test_the_panels_are_sent_again_only_when_a_job_has_started_or_ended(staff_client):
    run = unfinished_run()
    changes = [lambda: cancel_job(run.job, None), lambda: retry_job(run.job, None), finished_run]
    page = staff_client.get("/")
    for change in changes:
        poll = re.search(r'hx-get="(/\?shown=[^"]+)"', page.text)[1]
        assert staff_client.get(poll).status_code == 204
        change()
        page = staff_client.get(poll)
        assert page.status_code == 200


def test_the_page_itself_leads_to_tuning_experiments_and_logs(staff_client):
    content = staff_client.get("/").text.partition("<main")[2]
    assert {"/tuning/", "/experiments/", "/logs/"} <= set(re.findall(r'href="([^"]+)"', content))
