version: 1
command: sqlite3
verbs:
  create: ${{ home }}/${{ name }}.db 'pragma synchronous=extra; create table if not exists t(v)'
  status: -readonly ${{ home }}/${{ name }}.db 'select count(*) from t'
  destroy: {run: "rm -f ${{ home }}/${{ name }}.db ${{ home }}/${{ name }}.db-journal", stand-in: true}
data:
  put: ${{ home }}/${{ name }}.db "pragma synchronous=extra; insert into t values('${{ value }}')"
  get: ${{ home }}/${{ name }}.db 'select v from t'
autostart: true
state: ["~/${{ name }}.db"]
registry: none
