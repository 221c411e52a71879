"""Why a registry's bytes gave no data. Each message completes "the registry ...", as "is empty" does."""


class Unparseable(Exception):
    """The bytes are not in the expected format. That is damage only if the file has been read before."""


class Blank(Unparseable):
    """The file holds nothing, which is damage in any format."""


class PastLimit(Exception):
    """The file is more than Outlast is willing to read. That says nothing about the tool."""
