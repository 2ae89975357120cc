"""A running console, as its clients see it. Everything that is sent is marked as simulated."""

from typing import Any

import httpx

from oo_admin.errors import ExplainedFailure, one_line
from oo_admin.proxies import proxy_for

TIMEOUT_SECONDS = 30


class ConsoleRefused(ExplainedFailure):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class ConsoleClient:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        headers = {"Authorization": f"Bearer {token}", "X-OO-Simulated": "1"}
        try:
            proxy = proxy_for(httpx.URL(url))
        except httpx.ConnectError as error:
            raise ExplainedFailure(str(error)) from None
        self._http = httpx.Client(
            base_url=url, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False, proxy=proxy
        )

    def close(self) -> None:
        self._http.close()

    def call(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """A POST if there is a body, else a GET. Raises `ExplainedFailure`."""
        try:
            response = self._http.request("GET" if body is None else "POST", path, json=body)
        except httpx.HTTPError as error:
            raise ExplainedFailure(
                f"No answer from {self.url} ({one_line(error)}). Is the console running at that address?"
            ) from error
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if isinstance(answer, dict) and response.is_success:
            return answer
        if isinstance(answer, dict) and "detail" in answer:
            raise ConsoleRefused(response.status_code, str(answer["detail"]))
        moved = f" It points to {response.headers['Location']}." if response.has_redirect_location else ""
        raise ExplainedFailure(
            f"{self.url}{path} answered with status {response.status_code}, and not as a console does.{moved}"
        )
