"""Drafting a tool's profile, by watching its commands on a disposable host."""

from outlast.campaigns.draft.campaign import Draft, draft
from outlast.campaigns.draft.recipe import Commands

__all__ = ["Commands", "Draft", "draft"]
