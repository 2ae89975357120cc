class SignOnFailed(Exception):
    """Its message is for the person who tried to log in."""

    status = 400


class SignOnRefused(SignOnFailed):
    """The provider or the console will not let this person in."""

    status = 403


class ProviderFailed(SignOnFailed):
    """The provider did not answer, or its answer cannot be trusted."""

    status = 502
