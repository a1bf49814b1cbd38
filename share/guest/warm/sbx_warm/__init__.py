"""A warm interpreter. lib/local/forkserver/forkserver.h says how the parts fit together.

Nothing here may import a module once the snapshot is taken, because the program would see that.
"""


class Unfit(Exception):
    """A copy of this interpreter would not behave as a cold one does."""
