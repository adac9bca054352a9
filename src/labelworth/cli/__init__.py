"""The `labelworth` command."""

import errno
import sys

from labelworth.cli.commands import app
from labelworth.errors import LabelworthError, in_words


def main() -> None:
    try:
        app()
    except (LabelworthError, PermissionError, NotADirectoryError, FileExistsError) as error:
        sys.exit(f"Error: {in_words(error)}")
    except OSError as error:
        if error.errno == errno.EFBIG:
            sys.exit(f"Error: {in_words(error)}")
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit(f"Error: {in_words(error)} `labelworth gc` may free some.")
