"""A probe of this suite's own, and the example in docs/extending.md."""

from outlast import Context, Failed, Inconclusive, ProbeOptions, probe


class PrivateOptions(ProbeOptions):
    main = "path"
    path: str


@probe("private")
def private(context: Context, options: PrivateOptions) -> str:
    """Nothing at or below a path can be read by another user."""
    found = context.host.agent.scan([context.path(options.path)])
    if not found:
        raise Inconclusive(f"there is nothing at {options.path} to look at")
    for path, file in sorted(found.items()):
        if file.mode and int(file.mode, 8) & 0o077:
            raise Failed(f"{context.short(path)} is open to others", expected="0600 or 0700", observed=file.mode)
    return f"{len(found)} files and folders"
