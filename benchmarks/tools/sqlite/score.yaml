title: SQLite 3.40.1
init:
  create: sqlite3 ${{ name }}.db "create table if not exists notes (text)"
  status: sqlite3 ${{ name }}.db "select count(*) from notes"
  destroy: rm -f ${{ name }}.db ${{ name }}.db-journal
  put: sqlite3 ${{ name }}.db "insert into notes values ('${{ value }}')"
  get: sqlite3 ${{ name }}.db "select text from notes"
by-design:
  unsynced-folder-9007dc73: SQLite documents that only `synchronous=EXTRA` syncs the folder after it removes the journal.
