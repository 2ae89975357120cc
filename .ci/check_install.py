"""Run by an installed copy's Python, away from the checkout: it must have every template and static file."""

import os
import sys
import sysconfig
from pathlib import Path

import django
from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import get_template
from django.test import Client

checkout = Path(sys.argv[1])
installed = Path(sysconfig.get_path("purelib"))
os.environ["DJANGO_SETTINGS_MODULE"] = "oo_admin.settings"
django.setup()

from django.contrib.auth.models import User  # noqa: E402

from oo_admin.pages.navigation import SIDEBAR  # noqa: E402
from oo_admin.processes.static_files import collect_static_files  # noqa: E402
from simulations.runs.models import Run  # noqa: E402


def files_in(folder: str) -> list[str]:
    root = checkout / folder
    return [str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()]


for folder in ("templates", "static"):
    assert not (installed / folder).exists(), f"{folder}/ is at the top of site-packages."
for name in files_in("templates"):
    assert Path(get_template(name).origin.name).is_relative_to(installed / "oo_admin"), name
for name in files_in("static"):
    assert Path(finders.find(name)).is_relative_to(installed / "oo_admin"), name

collect_static_files()
browser = Client(headers={"host": settings.ALLOWED_HOSTS[0]})
browser.force_login(User.objects.create_superuser("checker"))
pages = [django.urls.reverse(item.url_name) for items in SIDEBAR.values() for item in items]
for address in [*pages, Run.objects.get().get_absolute_url()]:
    assert browser.get(address).status_code == 200, address
print(f"The installed copy has {len(files_in('templates'))} templates, and draws {len(pages) + 1} pages.")
