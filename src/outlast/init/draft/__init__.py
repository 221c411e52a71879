"""Drafting a tool's profile, by watching its commands on a disposable host."""

from outlast.init.draft.drafting import Draft, draft
from outlast.init.draft.recipe import Commands

__all__ = ["Commands", "Draft", "draft"]
