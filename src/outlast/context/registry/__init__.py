"""Reading a tool's registry, in whichever format the tool writes it."""
