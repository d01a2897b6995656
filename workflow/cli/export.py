"""`gradatim export`: a trained model as a CTranslate2 folder."""

from pathlib import Path
from tempfile import TemporaryDirectory

from gradatim.scoring.errors import InputError
from gradatim.train.decoding.ctranslate2_export import export_ctranslate2
from gradatim.train.engine.checkpoints import Checkpoint, find_model


def export(run: Path, output: Path) -> None:
    if output.exists(follow_symlinks=False):
        raise InputError(f"{output} exists. Remove it, or give -o another name.")
    checkpoint = Checkpoint.load(find_model(run))
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=output.parent) as scratch:
        # A folder within, since only its owner may read the scratch folder.
        (folder := Path(scratch, "model")).mkdir()
        export_ctranslate2(checkpoint, folder)
        folder.rename(output)
    print(f"Wrote {output}.")
