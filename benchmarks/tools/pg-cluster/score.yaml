title: pg_createcluster
bugs:
- findings: [half-done-073f041c, rerun-cef2d847, rerun-99b118a1]
  harm: After a kill or a full disk, the name can be neither created nor dropped
  confirmed: The configuration is moved into place before it gets the `data_directory` that `pg_dropcluster` needs
- findings: [destroy-09c9250c, destroy-954acb3a, destroy-e9500724, rerun-c0b64f91]
  harm: A killed `pg_createcluster` leaves half a data folder, which the next takes for a whole cluster
  confirmed: It asks only whether `PG_VERSION` is there, and `pg_dropcluster` removes no data that has no configuration
- findings: [unsynced-folder-ada81ea4, finished-26815ca5]
  harm: A power cut brings back a dropped cluster's configuration
  confirmed: '`pg_dropcluster` never syncs'
- findings: [pg-cluster/survives-power-cut, entry-1bb049b7, entry-80c1612d, works-63ef63c2]
  harm: A power cut empties a new cluster's `postgresql.conf`
  confirmed: '`PgCommon.pm` renames without a sync'
- findings: [pg-cluster/concurrent-creates, no-lock-82b121a0]
  harm: Two clusters get one port, and one cannot start
  confirmed: '`next_free_port` takes no lock'
