title: kubectl config 1.34.3
init:
  create: kubectl config set-context ${{ name }} --namespace ${{ name }}
  status: kubectl config get-contexts ${{ name }}
  destroy: kubectl config delete-context ${{ name }}
bugs:
- findings: [unsynced-9899bafe]
  harm: A power cut after a change loses every context
  confirmed: '`WriteToFile` never syncs'
- findings: [half-done-a041b03a]
  harm: A kill during a change loses every context
  confirmed: '`WriteToFile` writes in place'
- findings: [lost-update-2167c65c]
  harm: Of two changes at once, one is lost
  confirmed: By hand, in 2 of 250 races
by-design:
  half-done-9031ff31: kubectl names the stale lock, and leaves it for the user to remove.
