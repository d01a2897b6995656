"""Fine-tunes a pretrained model on gradatim's ordered pairs, and translates with it."""

import sys
from itertools import batched, groupby
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, Trainer, TrainingArguments

MODEL, PREFIX = "google-t5/t5-small", "translate French to English: "
MAX_TOKENS = 256


def read_lines(path):
    return Path(path).read_text(encoding="utf-8").split("\n")[:-1]


def encode(tokenizer, sources, targets=None):
    options = {"padding": True, "truncation": True, "max_length": MAX_TOKENS}
    sources = [PREFIX + source for source in sources]
    return tokenizer(sources, text_target=targets, return_tensors="pt", **options)


def train(pairs, seed, folder):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    rows = (line.split("\t") for line in read_lines(pairs))
    updates = [list(some) for _, some in groupby(rows, key=lambda row: row[2])]

    def collate(items):
        sources, targets, _ = zip(*(row for update in items for row in update), strict=True)
        batch = encode(tokenizer, sources, list(targets))
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
        return batch

    # An item of the dataset is a whole update. These three settings serve each once, in order.
    arguments = TrainingArguments(
        folder,
        per_device_train_batch_size=1,
        train_sampling_strategy="sequential",
        num_train_epochs=1,
        learning_rate=1e-3,
        seed=int(seed),
        save_strategy="no",
        remove_unused_columns=False,
    )
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL)
    trainer = Trainer(model, arguments, collate, updates, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()


def translate(folder, sources, beam, output):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    model = AutoModelForSeq2SeqLM.from_pretrained(folder).to(device)
    with Path(output).open("w", encoding="utf-8") as file:
        for lines in batched(read_lines(sources), 32, strict=False):
            batch = encode(tokenizer, lines).to(device)
            limit = 2 * batch["input_ids"].shape[1]
            found = model.generate(**batch, num_beams=int(beam), max_new_tokens=limit)
            for text in tokenizer.batch_decode(found, skip_special_tokens=True):
                print(*text.split(), file=file)


if __name__ == "__main__":
    {"train": train, "translate": translate}[sys.argv[1]](*sys.argv[2:])
