"""What a corpus's name in a target stands for: its definition, its files and its downloads."""

from typing import Any

from gradatim.scoring.corpus.settings import Download, Entry
from gradatim.scoring.errors import InputError, unknown
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.user_files import UserFiles, refuse_overwriting
from gradatim.workflow.settings.config import Settings
from gradatim.workflow.settings.corpora import OWN_TEST, Corpus, catalogue

# This ending makes a name for any corpus's other direction.
REVERSE = "-reverse"


class CorpusPlan:
    def __init__(self, settings: Settings, files: UserFiles) -> None:
        self._settings, self._files, self._corpora = settings, files, dict(settings.corpora)

    def is_reverse(self, name: str) -> bool:
        return name.endswith(REVERSE) and name not in self._corpora

    def _forward(self, name: str) -> str:
        return name.removesuffix(REVERSE) if self.is_reverse(name) else name

    def __getitem__(self, name: str) -> Corpus:
        """Returns a corpus's definition. A reversed one has its original's, and swaps the sides last."""
        name = self._forward(name)
        if name not in self._corpora:
            ready = [known for known, entry in catalogue().items() if "languages" in entry]
            if name not in ready:
                raise InputError(
                    f"{unknown('corpus', name, {*ready, *self._corpora})} "
                    "Add your own under `corpora:` in config.yaml."
                )
            self._corpora[name] = Corpus.model_validate({"based_on": name})
        return self._corpora[name]

    def credits(self, name: str) -> dict[str, Any]:
        return self[name].model_dump(include={"title", "licence", "citation", "synthetic"})

    def monolingual(self, name: str) -> dict[str, str]:
        """Returns the file on disk for each monolingual text that the corpus names."""
        texts = () if self.is_reverse(name) else self[name].monolingual
        if texts and not self.is_reverse(name + REVERSE):
            raise InputError(
                f"back-translating for {name} needs the name {name}{REVERSE}. Rename that corpus."
            )
        return {text: self._files.found(text, f"corpora.{name}.monolingual") for text in texts}

    def files(self, name: str, test: str | None = None) -> dict[str, str]:
        """The file, folder or pattern on disk for each location that the corpus's entries name.

        With `test`, they are only the entries that this test set comes from.
        """
        remote, entries, name = (
            self[name].remote_files(),
            self._entries(name, test),
            self._forward(name),
        )
        verified = {
            location: paths.VERIFIED_DOWNLOAD.format(corpus=name, file=file)
            for location, (file, _) in remote.items()
        }
        key = f"tests.{test}" if test not in (None, OWN_TEST) else None
        return {
            location: self._files.found_data(
                verified.get(location, location), f"corpora.{name}.{key or part}"
            )
            for part, entry in entries
            for location in entry.locations()
        }

    def files_read(self, name: str, test: str | None = None) -> list[str]:
        """Every file that the corpus is read from, with folders and patterns spelt out."""
        on_disk = self.files(name, test)
        files = (
            file
            for part, entry in self._entries(name, test)
            for location in entry.locations()
            for file in self._files.files_of(on_disk[location], part)
        )
        return list(dict.fromkeys(files))

    def _entries(self, name: str, test: str | None) -> list[tuple[str, Entry]]:
        if test is None:
            return self[name].entries()
        corpus = self[name].with_test(test)
        return [
            each for each in corpus.entries() if each[0] == ("test" if corpus.test else "train")
        ]

    def check_tables_are_ours(self, name: str) -> None:
        refuse_overwriting(name, self.files_read(name))

    def download(self, corpus: str, file: str) -> Download:
        downloads = dict(self[corpus].remote_files().values())
        if file not in downloads:
            raise InputError(f"{corpus}: {unknown('download', file, downloads)}")
        return downloads[file]

    def mirrored(self, corpus: str, file: str) -> str | None:
        """Where the mirror may hold a download: under the corpus's name, or the one it builds on."""
        mirror = self._settings.mirror_folder()
        if mirror is None:
            return None
        base = self[corpus].based_on
        own = mirror / corpus / file
        return str(mirror / base / file if base and not own.exists(follow_symlinks=False) else own)
