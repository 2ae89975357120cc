"""What the API's routes for remote policies take."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints

from oo_admin.api.bodies import Secret, StrictBody
from policies.algorithms.catalog import RemoteSettings
from policies.remote.service import Service, read_service
from policies.remote.services import MAX_DESCRIPTION

_DEFAULTS = {name: field.default for name, field in RemoteSettings.model_fields.items()}


class ServiceAddress(StrictBody):
    model_config = ConfigDict(json_schema_extra={"example": {"url": "http://127.0.0.1:9000"}})

    url: Secret = Field(description="/score and /reward are added to it. It may hold a user and password.")
    suffix: str = Field(default="", description="For a service that scores at /score/egreedy: /egreedy.")
    token: Secret = Field(default="", description="Sent as a bearer token, and never given back.")
    concurrency: int = _DEFAULTS["concurrency"]
    timeout_seconds: float = _DEFAULTS["timeout_seconds"]

    def service(self) -> Service:
        """Raises `InvalidInput`."""
        return read_service(**self.model_dump(include=set(ServiceAddress.model_fields)))


class NewRemotePolicy(ServiceAddress):
    model_config = ConfigDict(
        json_schema_extra={"example": {"name": "theirs", "url": "http://127.0.0.1:9000"}}
    )

    name: str
    description: str = Field(default="", max_length=MAX_DESCRIPTION)
    playbook: list[str] = Field(default=[], description="One rule an entry, in words.")


class NewRemoteVersion(StrictBody):
    """What is left out stays as it is in the parent."""

    model_config = ConfigDict(json_schema_extra={"example": {"timeout_seconds": 2}})

    name: str | None = Field(default=None, description="By default the next free one.")
    description: str | None = Field(default=None, max_length=MAX_DESCRIPTION)
    playbook: list[str] | None = None
    url: Secret | None = None
    suffix: str | None = None
    token: Secret = Field(default="", description="Without one, the same scheme, host and port keep theirs.")
    forget_token: bool = Field(default=False, description="Do not keep the stored credential.")
    concurrency: int | None = None
    timeout_seconds: float | None = None

    def service(self, earlier: RemoteSettings) -> Service:
        """Raises `InvalidInput` and `CredentialGone`."""
        fields = set(ServiceAddress.model_fields)
        typed: dict[str, Any] = earlier.model_dump(include=fields)
        service = read_service(**typed | self.model_dump(include=fields, exclude_none=True))
        return service if self.forget_token else service.following(earlier)


class NewCredential(StrictBody):
    """Either a token, or a user and password."""

    token: Secret = ""
    user: Secret = ""
    password: Annotated[Secret, StringConstraints(strip_whitespace=False)] = ""
