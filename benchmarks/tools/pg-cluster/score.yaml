title: pg_createcluster
