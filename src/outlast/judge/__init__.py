"""The judge: a pure function from a trial's record, and the tool's baseline, to breaches of promises.

It runs no command, reads no clock and imports only `model`. So a stored record can be judged again with no host, and
every rule has a unit test. It follows five rules.

1. What the user sees convicts: a command that fails, hangs or lies where the baseline's does not; `works`; `data`;
   the registry entry; Docker objects, units and processes, with their settings.
2. So does content that the user had and that is now nowhere, if the same commands keep it when nothing goes wrong.
   `content` finds what is nowhere, and `files` weighs it.
3. Any other difference in files is a question, and all of them are one question for the tool.
4. An excuse is as narrow as its reason. It covers a token, an object or a subject, and never the file that holds it.
5. No file name and no word decides a verdict. The judge cannot even read a file's words, because `words` has replaced
   each by a token.

`judging` is the way in. `case` has what all promises need to know of a trial, and each module in `promises/` is one
promise. They share the comparisons: `files` and `keeping` compare two looks of one record, and `job` compares a
record with the baseline.
"""
