from django.apps import AppConfig


class ModelJudgingConfig(AppConfig):
    name = "simulations.runs.model_judging"
    # Stored databases know its tables and migrations by this label.
    label = "judges"
