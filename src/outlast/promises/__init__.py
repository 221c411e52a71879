"""What any tool owes its user, whatever has gone wrong. Contracts, findings and sweeps all ask for these.

A **story** is a set-up, perhaps a verb, and perhaps a fault; `plot` finds them among a manifest's steps. Its **twin**
is the same verb with no fault, which the player has run beforehand. After the story comes its **aftermath**, in which
Outlast does what a person would: `status`, then `start`, then the verb again. A `Promise` judges what is left after
that, and yields a `Finding` for each thing that is wrong, or that only the tool's author can judge.

These hold throughout:

- The aftermath is the same whichever promises are asked for, so a guard that asks for one sees what the sweep saw.
- Recovery hides no loss. A verb that exited 0 is not run again, and an instance that its user had is not made anew.
- Promises are judged in the order of their ranks, and one that changes the host comes after all that it could mislead.
- A finding's subject is the same from run to run. Nothing is decided by its message.

Each module in `owed/` is one promise, and `catalogue` finds them all. Importing this package registers the
probes `promise` and `promises`.
"""

from outlast.promises import probes  # noqa: F401
