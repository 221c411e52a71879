"""Outlast in continuous integration: `plan`, `gate` and `compare`, and the workflows that run them.

`plan` chooses scenarios, by name or by what a branch has changed (`changes`, `uses`), and deals them to shards. Each
shard is an ordinary run. `gate` gathers their results, and `decision` passes only if every required scenario passed
for this plan and this commit, so a missing result is never green. `compare` only reports.
"""
