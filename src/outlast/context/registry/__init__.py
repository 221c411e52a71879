"""Reading a tool's registry, in whichever format the tool writes it.

`reader` copies the file from the host, a parser that `formats` chooses turns it into JSON-like data, and the profile's
query finds an entry in that. A parser keeps whatever could be lost, even a repeated key. A file that cannot be parsed
is damaged only if it has been read before, because otherwise the profile may be wrong.
"""
