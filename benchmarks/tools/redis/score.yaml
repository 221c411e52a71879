title: Redis 7.0.15
init:
  create:
  - mkdir -p ${{ home }}/redis/${{ name }}
  - redis-server --port 0 --unixsocket ${{ home }}/redis/${{ name }}/redis.sock --dir ${{ home }}/redis/${{ name }} --appendonly yes --daemonize yes --pidfile ${{ home }}/redis/${{ name }}/redis.pid --logfile ${{ home }}/redis/${{ name }}/redis.log
  status: redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock ping
  destroy:
  - redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock shutdown nosave
  - rm -rf ${{ home }}/redis/${{ name }}
  start: redis-server --port 0 --unixsocket ${{ home }}/redis/${{ name }}/redis.sock --dir ${{ home }}/redis/${{ name }} --appendonly yes --daemonize yes --pidfile ${{ home }}/redis/${{ name }}/redis.pid --logfile ${{ home }}/redis/${{ name }}/redis.log
  put: redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock set note ${{ value }}
  get: redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock get note
by-design:
  ignored-error-97e0b5e1: With `--daemonize`, the command exits before the server has opened its files.
  unsynced-85e44c4b: By default Redis syncs once a second, and its log tells the user to repair a torn file with `redis-check-aof`.
