"""Traps for the calls that a tool makes, and the proxy that sees its Docker API calls."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

from outlast.context.tool import Tool
from outlast.context.waiting import Waiter
from outlast.hosts.client.agent import Agent
from outlast.hosts.protocol import Host
from outlast.model.commands import Notice, Sprung, TrapRule


class Trap:
    """A rule for the agent to apply, and the calls that it has caught. With `on_call`, those go there instead."""

    def __init__(self, rule: TrapRule, on_call: Callable[[Sprung], None] | None = None) -> None:
        self.rule = rule
        self.caught: list[Sprung] = []
        self._on_call = on_call or self.caught.append
        self.partner: Trap | None = None  # That catches the same calls in daemons, and is lifted with this one.
        self._agent: Agent | None = None
        self._topic = ""

    @property
    def calls(self) -> list[str]:
        return [each.call for each in self.caught]

    def and_in_daemons(self) -> list[Trap]:
        """Return this trap and a partner. What that catches counts as caught by this one."""
        rule = dataclasses.replace(self.rule, in_daemons=True)
        self.partner = Trap(rule, lambda seen: self.caught.append(dataclasses.replace(seen, in_daemon=True)))
        return [self, self.partner]

    def subscribe(self, agent: Agent, waiter: Waiter) -> str:
        """Start listening, and return the topic under which the agent is to report."""

        def hear(notice: Notice) -> None:
            if isinstance(notice, Sprung):
                self._on_call(notice)
            if self.rule.action != "note":  # There may be thousands of those, and nothing waits for one.
                waiter.wake()

        self._agent = agent
        self._topic = agent.subscribe(hear)
        return self._topic

    def lift(self) -> None:
        """Let held calls go on, and catch no more. A trap whose agent has gone went with it."""
        if self._agent and not self._agent.lost:
            self._agent.lift(self._topic)
        if self.partner:
            self.partner.lift()


class ApiProxy:
    """The tool reaches the engine through a link. It points at the proxy only once a trap has been set there."""

    def __init__(self, host: Host, tool: Tool, waiter: Waiter) -> None:
        self._host = host
        self._tool = tool
        self._waiter = waiter
        self._in_use = False

    def set_trap(self, trap: Trap) -> None:
        agent = self._host.agent
        proxy_socket = f"{self._host.work}/proxy.sock"
        agent.trap_api(trap.subscribe(agent, self._waiter), trap.rule, proxy_socket, self._engine_socket)
        if not self._in_use:
            agent.link(self._tool.socket, proxy_socket)
            self._in_use = True

    def bypass(self) -> None:
        """Point the link at the engine itself. This is needed after each boot, which ends the proxy."""
        self._in_use = False
        if "api-proxy" in self._host.offers:
            self._host.agent.link(self._tool.socket, self._engine_socket)

    @property
    def _engine_socket(self) -> str:
        return self._host.engine_env["DOCKER_HOST"].removeprefix("unix://")
