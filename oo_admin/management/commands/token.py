from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from oo_admin.commands import BadInput, ConsoleCommand
from oo_admin.processes import first_admin
from oo_admin.tokens.forms import TokenForm
from oo_admin.tokens.services import create_token


class Command(ConsoleCommand):
    help = "Print a new API token for a user. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USERNAME")
        parser.add_argument("--name", default="Command line", help="what the console lists it as")

    def handle(self, *, username: str, name: str, **_: Any) -> None:
        try:
            name = TokenForm.base_fields["name"].clean(name)
        except ValidationError as error:
            raise BadInput(f"--name: {' '.join(error.messages)}") from error
        # A script may ask before `up` has ever run.
        if username == first_admin.USERNAME and (how_to_log_in := first_admin.create_first_admin()):
            self.stderr.write(how_to_log_in, style_func=str)
        owner = User.objects.filter(username=username).first()
        if owner is None:
            raise BadInput(f"There is no user named '{username}'.")
        if not (owner.is_active and owner.is_staff):
            raise BadInput(f"'{username}' is not active staff, so their token would be refused.")
        self.stdout.write(f"{create_token(owner, name, by=None)}")
