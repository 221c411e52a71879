"""Probes of the host's network: `port` and `http`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Subject
from outlast.files.types import Duration, Many
from outlast.model.http import NoAnswer
from outlast.model.processes import Listener
from outlast.probes.matching import TextChecks


class PortOptions(ProbeOptions):
    main = "port"
    port: int = Field(ge=1, le=65535, description="The TCP port.")
    state: Literal["listening", "free"] = Field("listening", description="Whether something must listen on it.")


@probe("port")
def port(context: Context, options: PortOptions) -> str:
    """Look in the host's socket table. Nothing is connected to."""

    def on_port(listeners: Iterable[Listener]) -> list[str]:
        return [listener.address for listener in listeners if listener.tcp_port == options.port]

    found = on_port(context.host.agent.listeners(everything=True))
    state = "listening" if found else "free"
    if state != options.state:
        raise Failed(
            f"port {options.port} is not {options.state}",
            expected=options.state,
            observed=", ".join(found) or "free",
            subject=Subject(f"port {options.port}", lambda snapshot: on_port(snapshot.listeners.values())),
        )
    return ", ".join(found)


class HttpOptions(ProbeOptions, TextChecks):
    main = "url"
    url: str = Field(pattern=r"^https?://\S+$", description="Fetched from the host, with no proxy and no redirect.")
    status: Many[int] = Field([200], min_length=1, description="The status codes that will do.")
    within: Duration = Field(10, description="How long the server may keep silent.")


@probe("http", runtime=True)
def http(context: Context, options: HttpOptions) -> str:
    """GET a URL, and check the status and the body."""
    answer = context.host.agent.fetch(options.url, options.within)
    expected = " or ".join(map(str, options.status))
    if isinstance(answer, NoAnswer):
        raise Failed(f"{options.url} did not answer", expected=expected, observed=answer.error)
    if answer.status not in options.status:
        raise Failed(f"{options.url} answered {answer.status}", expected=expected, observed=answer.body)
    options.check_text("the body", [answer.body], answer.cut)
    return str(answer.status)
