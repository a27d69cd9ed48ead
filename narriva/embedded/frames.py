"""Finds the wording that several questions share, such as "I worry about how … handle my data."."""

from collections import Counter
from collections.abc import Iterator, Sequence

from narriva.embedded.phrases import ELLIPSIS

_LONGEST_GAP = 4
_FEWEST_WORDS, _MOST_WORDS = 3, 30
_FEWEST_QUESTIONS = 3


def shared_frames(texts: Sequence[str]) -> list[str]:
    """Return each text's frame: its wording with a gap that other texts fill otherwise, or "" if there is none."""
    frames_by_text = {text: list(dict.fromkeys(_frames(text))) for text in texts}
    uses = Counter(frame for frames in frames_by_text.values() for frame in frames)
    best = (max(frames_by_text[text], key=lambda frame: (uses[frame], len(frame)), default="") for text in texts)
    return [frame if uses[frame] >= _FEWEST_QUESTIONS else "" for frame in best]


def _frames(text: str) -> Iterator[str]:
    words = text.rstrip(" .:?!").split()
    if len(words) > _MOST_WORDS:
        return
    for size in range(1, min(_LONGEST_GAP, len(words) // 2, len(words) - _FEWEST_WORDS) + 1):
        for start in range(len(words) - size + 1):
            yield " ".join([*words[:start], ELLIPSIS, *words[start + size :]])
