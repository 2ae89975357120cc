from argparse import ArgumentParser
from typing import Any

from django.db.models import Count
from django.template.defaultfilters import pluralize

from oo_admin.commands import BadInput, ConsoleCommand
from oo_admin.errors import did_you_mean
from oo_admin.llm.models import CachedAnswer


class Command(ConsoleCommand):
    help = "List the language models whose answers are cached, or clear them so that they are asked afresh."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["list", "clear"])
        parser.add_argument("--model", help="only this model, named as `list` shows it")

    def handle(self, *, action: str, model: str | None, **_: Any) -> None:
        answers = CachedAnswer.objects.all()
        counts = dict(answers.values_list("model").annotate(Count("key")).order_by("model"))
        if model is not None:
            if model not in counts:
                raise BadInput(f"--model: No answer of {model!r} is cached.{did_you_mean(model, counts)}")
            answers, counts = answers.filter(model=model), {model: counts[model]}
        if action == "clear":
            count = answers.delete()[0]
            self.stdout.write(f"Cleared {count:,} answer{pluralize(count)}.")
        else:
            lines = [f"{name}: {count:,} answer{pluralize(count)}" for name, count in counts.items()]
            self.stdout.write("\n".join(lines) or "No answer is cached.")
