from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.template.defaultfilters import pluralize

from oo_admin.commands import ConsoleCommand, WorkFailed
from oo_admin.encryption.columns import stored_secrets
from oo_admin.encryption.keys import add_home_key, key_file, may_be_unshared


class Command(ConsoleCommand):
    help = "Encrypt the stored secrets again, with the key that is set or else with a new one in OO_HOME."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--forget-lost", action="store_true", help="Give up for good the secrets that no key opens."
        )

    def handle(self, *, forget_lost: bool, **_: Any) -> None:
        key = self._choose_key()
        secrets = list(stored_secrets())
        readable = [each for each in secrets if each.is_readable]
        for secret in readable:
            secret.encrypt_again()
        self.stdout.write(f"Encrypted {len(readable):,} secret{pluralize(len(readable))} with {key}.")
        lost = [each for each in secrets if not each.is_readable]
        if lost and not forget_lost:
            raise WorkFailed(
                "No key opens the secrets of these, which are left as they were. Give their key in "
                "OO_OLD_ENCRYPTION_KEY and run this again, enter them again, or add --forget-lost."
                + "".join(f"\n  {each}" for each in lost)
            )
        for secret in lost:
            secret.forget()
            self.stdout.write(f"Forgot the secret of the {secret}.")

    def _choose_key(self) -> str:
        """Makes a new one if none is set. Returns the words that name it."""
        if settings.SECRET_KEY.strip() == settings.OO_ENCRYPTION_KEY:
            return "OO_SECRET_KEY. For a key of their own, set OO_ENCRYPTION_KEY and run this again"
        if settings.OO_ENCRYPTION_KEY:
            return "OO_ENCRYPTION_KEY"
        add_home_key()
        alone = " Other machines do not have it." if may_be_unshared() else ""
        self.stdout.write(f"A new key is on the first line of {key_file()}. Back that file up.{alone}")
        return "the new key"
