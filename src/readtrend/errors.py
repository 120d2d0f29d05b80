"""The one exception that users are meant to see."""


class InputError(Exception):
    """Problems in a user's input. Each names the file, the place and the remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


def explain(error: InputError | OSError) -> str:
    """What to tell the user in place of a traceback."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"Error: {error.filename}: {error.strerror}."
    if isinstance(error, InputError) and len(error.problems) > 1:
        return "\n- ".join([f"Error: {len(error.problems)} problems:", *error.problems])
    return f"Error: {error}"
