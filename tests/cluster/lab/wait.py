"""Deadlines in place of sleeps."""
import time


def until(check, seconds, what=None, every=1.0):
    """Return the first true value of `check()`. A failed assertion in `check` means "not yet"."""
    deadline = time.monotonic() + seconds
    while True:
        cause = None
        try:
            if value := check():
                return value
        except AssertionError as error:
            cause = error
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up after {seconds:.0f} s waiting for {what or check.__name__}") from cause
        time.sleep(every)


def throughout(check, seconds, what, every=1.0):
    """Fail as soon as `check()` is false within the next `seconds`."""
    deadline = time.monotonic() + seconds
    while True:
        assert check(), f"no longer true: {what}"
        if time.monotonic() > deadline:
            return
        time.sleep(every)
