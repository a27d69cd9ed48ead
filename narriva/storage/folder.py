"""The folder of a panel, a study or a sweep: one SQLite database, and arrays beside it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from narriva.errors import NarrivaError
from narriva.outputs import PARTIAL
from narriva.seeds import digest
from narriva.settings import Settings
from narriva.storage import schema
from narriva.storage.arrays import load_arrays, save_arrays
from narriva.storage.calls import CallLog
from narriva.storage.database import Database
from narriva.storage.exports import Exports
from narriva.storage.manifest import Manifest
from narriva.storage.person_record import PersonRecord
from narriva.storage.records import Records
from narriva.storage.results import Results
from narriva.storage.roster import Roster

if TYPE_CHECKING:
    from narriva.embedded.population import Population
    from narriva.surveys.survey import Survey

DATABASE = "panel.sqlite"
_PREDICTIONS = "predictions.npz"
_LOCK = ".lock"
_REFITTED = "-refitted-"
_NOTICE = "A Narriva panel. It holds respondents' answers, personas and model replies: treat it as personal data.\n"


class Folder:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if not (path / DATABASE).is_file():
            self._make_directory(create)
        self._database = Database(path / DATABASE)
        if create and not self._database.run("SELECT name FROM sqlite_master"):
            with self.writing():
                (path / "README.txt").write_text(_NOTICE)
                (path / ".gitignore").write_text("*\n")
                self._database.script(schema.EVERYTHING)
        self._check_format()
        self.manifest = Manifest(self._database)
        self.records = Records(self._database)
        self.results = Results(self._database)
        self.calls = CallLog(self._database)
        self.roster = Roster(self.manifest)
        self.exports = Exports(self.results)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock that lets one long command write at a time."""
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise NarrivaError(f"Another command is writing to {self.path}. Wait for it to finish.") from error
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock. A write-ahead log makes each commit cheap meanwhile, and is folded in at the end."""
        with self.locked():
            try:
                self._database.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
                yield
            finally:
                # A reader that has the panel open keeps the log, which is safe: it is only less tidy.
                with suppress(NarrivaError):
                    self._database.script("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
                self._database.script("PRAGMA busy_timeout = 30000;")

    def transaction(self) -> AbstractContextManager[None]:
        """The changes made within take effect together, or not at all."""
        return self._database.transaction()

    def revision(self) -> object:
        """A value that changes whenever this or another process writes to the database."""
        return self._database.run("PRAGMA data_version"), self._database.run("SELECT total_changes()")

    def has_population(self, name: str) -> bool:
        return (self.path / f"{name}.npz").exists()

    def load_population(self, name: str) -> "Population":
        """One that release 0.2.0 stored is converted, which needs no answers."""
        # Reading a persona should not wait for SciPy to load.
        from narriva.embedded.population import Population

        return Population.from_arrays(self._population_arrays(name))

    def load_or_refit_population(self, name: str, answers: Callable[[], "Survey"], settings: Settings) -> "Population":
        """One that release 0.2.0 stored is fitted again on its generation answers, once, and kept beside the old."""
        from narriva.embedded.population import Population, is_covariance_model

        arrays = self._population_arrays(name)
        if not is_covariance_model(arrays):
            return Population.from_arrays(arrays)
        generation = answers()
        refitted = f"{name}{_REFITTED}{digest(generation.fingerprint, settings.length, settings.seed)}"
        if self.has_population(refitted):
            return self.load_population(refitted)
        from narriva.embedded.alignment import refit_covariance_model

        population = refit_covariance_model(arrays, generation, settings.length, settings.seed)
        # Where the folder is read-only, the model lasts for this command.
        with suppress(NarrivaError, OSError):
            self.save_population(refitted, population)
            # Readers hold no lock, so somebody may have been forgotten during the fit.
            if not self.has_population(name) or not is_covariance_model(self._population_arrays(name)):
                self._delete_refitted(name)
        return population

    def save_population(self, name: str, population: "Population") -> None:
        save_arrays(self.path / f"{name}.npz", population.to_arrays())
        self._delete_refitted(name)

    def _population_arrays(self, name: str) -> dict[str, Any]:
        return load_arrays(self.path / f"{name}.npz", "described")

    def _delete_refitted(self, name: str) -> None:
        for path in self.path.glob(f"{name}{_REFITTED}*.npz"):
            path.unlink(missing_ok=True)

    def load_predictions(self, key: str) -> dict[str, Any] | None:
        """The arrays that were saved under this key, or None if they were not, or cannot be read."""
        with suppress(NarrivaError):
            arrays = load_arrays(self.path / _PREDICTIONS, "key")
            if str(arrays.pop("key")) == key:
                return arrays
        return None

    def save_predictions(self, key: str, arrays: Mapping[str, Any]) -> None:
        """Keep an evaluation's predictions in place of the last one's."""
        save_arrays(self.path / _PREDICTIONS, {**arrays, "key": key})

    def delete_predictions(self) -> None:
        (self.path / _PREDICTIONS).unlink(missing_ok=True)

    def mentions(self, respondent: str) -> bool:
        """Whether anything is stored under this name, apart from survey answers."""
        has_record = self.records.get(respondent) != PersonRecord()
        return has_record or self.results.mentions(respondent) or self.calls.mentions(respondent)

    @contextmanager
    def erasing(self, names: Collection[str]) -> Iterator[None]:
        """Delete all that is stored under these names without trace, in one transaction with the changes within."""
        self._database.run("PRAGMA secure_delete = ON")
        with self.transaction():
            yield
            for name in names:
                self.records.delete(name)
                self.results.erase(name)
                self.calls.erase(name)
            self.delete_predictions()
            # A study's population models were fitted on everybody. They are fitted again when next needed.
            for pattern in ("population-*.npz", f"{PARTIAL}*", "*.partial.npz"):
                for path in self.path.glob(pattern):
                    path.unlink(missing_ok=True)
        self._database.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def _make_directory(self, create: bool) -> None:
        path = self.path
        if not create:
            raise NarrivaError(f"{path} is not a panel. Make one with `narriva compile FILE --out {path}`.")
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise NarrivaError(f"{path} exists and is not a panel. Choose a new or empty folder.")
        path.mkdir(parents=True, exist_ok=True)
        path.chmod(0o700)

    def _check_format(self) -> None:
        stored = self._database.format
        if stored > schema.FORMAT:
            raise NarrivaError(
                f"{self.path} is from a newer Narriva (format {stored}; this reads {schema.FORMAT}). Upgrade."
            )
        if 0 < stored < schema.OLDEST_FORMAT:
            raise NarrivaError(f"{self.path} has panel format {stored}, which no release wrote. Compile a new one.")
        if stored < schema.OLDEST_FORMAT:
            raise NarrivaError(f"{self.path} is damaged or was never finished: {DATABASE} holds no panel.")
