"""The hosts that have other work on them: `local`, and the runners that are reached by SSH.

For each scenario, `pool` leases a runner that meets its needs, and `ssh` drives it over one `connection`. What a host
offers is measured by `facts`. Whatever would have to be undone is recorded first: in the ledger for `local`, and in
the lease for a runner.
"""
