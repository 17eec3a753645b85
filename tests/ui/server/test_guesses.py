from types import SimpleNamespace

from covfuse.ui.server.guesses import MAX_WRONG, WINDOW_MINUTES, Guesses


def test_the_bar_is_for_one_visitor_and_lifts_as_guesses_age():
    clock = SimpleNamespace(seconds=0)
    guesses = Guesses(lambda: clock.seconds)
    for clock.seconds in range(MAX_WRONG):
        assert not guesses.is_barred("a")
        guesses.note_wrong("a", f"guess {clock.seconds}")
    clock.seconds = 60 * WINDOW_MINUTES - 1
    assert (guesses.is_barred("a"), guesses.is_barred("b")) == (True, False)
    clock.seconds += 1
    assert not guesses.is_barred("a")


def test_a_page_that_repeats_one_old_key_bars_nobody():
    guesses = Guesses()
    for _ in range(5 * MAX_WRONG):
        guesses.note_wrong("a", "old link")
    assert not guesses.is_barred("a")
