"""Who is behind each name in a folder, and who has been forgotten. Identities are kept only as salted digests."""

import hmac
import secrets
from collections import Counter
from collections.abc import Mapping

from narriva.storage.manifest import Manifest, Marker
from narriva.surveys.identity import identities_in, identity_of_id, may_be_made_up
from narriva.surveys.survey import Survey, is_forgotten


class Roster:
    """A *mark* is the salted digest of an identity."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest

    def marks_in(self, survey: Survey) -> dict[str, str]:
        """The mark of each of the survey's respondents, apart from the blank rows of forgotten people."""
        salt, pairs = self._salt(), zip(survey.respondents, identities_in(survey), strict=True)
        return {name: _mark(salt, identity) for name, identity in pairs if not is_forgotten(name)}

    def mark_of_id(self, respondent_id: str) -> str:
        return _mark(self._salt(), identity_of_id(respondent_id))

    def enrol(self, marks: Mapping[str, str]) -> None:
        """Note who is behind each name in a study or a sweep, whose folder keeps what it has for earlier files."""
        earlier, names = self._manifest.marks, self._manifest.earlier_names
        for name, mark in earlier.items():
            if marks.get(name) != mark and name not in names.get(mark, ()):
                names = {**names, mark: (*names.get(mark, ()), name)}
        self._manifest.earlier_names = names
        self._manifest.marks = {**{name: mark for name, mark in earlier.items() if not may_be_made_up(name)}, **marks}

    def note_forgotten_rows(self, survey: Survey) -> None:
        """Note which forgotten people still have a row in the file that the survey was read from."""
        salt, pairs = self._salt(), zip(survey.respondents, identities_in(survey), strict=True)
        self._manifest.forgotten_rows = tuple(_mark(salt, identity) for name, identity in pairs if is_forgotten(name))

    def names_of(self, name: str) -> set[str]:
        """Every name under which something of this person's may be stored."""
        return {name, *self._manifest.earlier_names.get(self._manifest.marks.get(name, ""), ())}

    def times_forgotten(self, name: str) -> int:
        markers = self._manifest.forgotten
        return sum(marker.name == self.mark_of_id(name) for marker in markers)

    def forget(self, name: str, *, in_survey: bool) -> None:
        """Take the person off the roster, and leave a marker that keeps them out."""
        manifest = self._manifest
        marks = dict(manifest.marks)
        # Release 0.2.0 stored no marks, but a name that was not made up is an id.
        mark = marks.pop(name, None) or ("" if may_be_made_up(name) else self.mark_of_id(name))
        marker = Marker(self.mark_of_id(name), mark, Counter(marks.values())[mark], in_survey)
        manifest.forgotten = (*manifest.forgotten, marker)
        if in_survey and mark:
            manifest.forgotten_rows = (*manifest.forgotten_rows, mark)
        manifest.marks = marks
        manifest.earlier_names = {other: names for other, names in manifest.earlier_names.items() if other != mark}
        manifest.renamed = {old: new for old, new in manifest.renamed.items() if new != name}

    def _salt(self) -> bytes:
        if not self._manifest.salt:
            self._manifest.salt = secrets.token_hex(16)
        return bytes.fromhex(self._manifest.salt)


def _mark(salt: bytes, identity: str) -> str:
    return hmac.digest(salt, identity.encode(), "sha256").hex()[:16]
