"""Probes of the host's network: `port` and `http`."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from outlast.errors import Failed, Subject
from outlast.files.types import Duration, Many
from outlast.probes.matching import TextChecks
from outlast.runtime.context import Context
from outlast.vocabulary.options import ProbeOptions
from outlast.vocabulary.registration import probe


class PortOptions(ProbeOptions):
    main = "port"
    port: int = Field(ge=1, le=65535, description="The TCP port.")
    state: Literal["listening", "free"] = Field("listening", description="Whether something must listen on it.")


@probe("port")
def port(context: Context, options: PortOptions) -> str:
    """Look in the host's socket table. Nothing is connected to."""

    def on_port(addresses: dict[str, object]) -> list[str]:
        return [one for one in addresses if one.startswith("tcp ") and one.endswith(f":{options.port}")]

    found = on_port(context.host.agent.call("listeners", everything=True))
    if bool(found) != (options.state == "listening"):
        observed = ", ".join(found) or "free"
        subject = Subject(f"port {options.port}", lambda look: on_port(look["listeners"]))
        raise Failed(
            f"port {options.port} is not {options.state}", expected=options.state, observed=observed, subject=subject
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
    answer = context.host.agent.call("fetch", url=options.url, seconds=options.within, patience=options.within * 3 + 10)
    expected = " or ".join(map(str, options.status))
    if "error" in answer:
        raise Failed(f"{options.url} did not answer", expected=expected, observed=answer["error"])
    if answer["status"] not in options.status:
        raise Failed(f"{options.url} answered {answer['status']}", expected=expected, observed=answer["body"])
    options.check_text("the body", [answer["body"]], answer["cut"])
    return str(answer["status"])
