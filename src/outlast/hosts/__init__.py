"""Hosts: the protocol, the clients for the agent and for Docker, and the back ends."""
