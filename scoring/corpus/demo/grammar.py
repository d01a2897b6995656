"""Generates French-English pairs with agreement, elision, reordering and a Zipf-like vocabulary."""

import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gradatim.scoring.corpus.demo import lexicon
from gradatim.scoring.storage.files import write_text

PAIRS = 12_000
_VOWEL = "(?=[aeéèiou])"


class Phrase(NamedTuple):
    french: str
    english: str


class Grammar:
    """Draws only through `random()`, the one method whose results Python keeps across versions."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def sentence(self) -> Phrase:
        french, english = self._clause()
        for _ in range(2):
            if not self._chance(0.25):
                break
            link, more = self._pick(lexicon.CONJUNCTIONS), self._clause()
            french, english = (
                f"{french} {link[0]} {more.french}",
                f"{english} {link[1]} {more.english}",
            )
        french = re.sub(rf"\b(l|n)[ea] {_VOWEL}", r"\1'", french)
        french = re.sub(rf"\bma {_VOWEL}", "mon ", re.sub(rf"\bce {_VOWEL}", "cet ", french))
        english = re.sub(rf"\ba {_VOWEL}", "an ", english)
        return Phrase(french.capitalize() + ".", english.capitalize() + ".")

    def _chance(self, probability: float) -> bool:
        return self._random() < probability

    def _pick[Word](self, words: Sequence[Word]) -> Word:
        """The word of rank r comes with a probability of about 1 / r."""
        return words[int((len(words) + 1) ** self._random()) - 1]

    def _noun_phrase(self, nouns: Sequence[lexicon.Noun], plural: bool) -> Phrase:
        noun, determiner = self._pick(nouns), self._pick(lexicon.DETERMINERS)
        french, english = [noun.french], [noun.english + "s" * plural]
        if self._chance(0.45):
            adjective = self._pick(lexicon.ADJECTIVES)
            form = adjective.feminine if noun.feminine else adjective.masculine
            french.insert(0 if adjective.before_noun else 1, form)
            english.insert(0, adjective.english)
        if plural:
            french = [word if word[-1] in "sx" else word + "s" for word in french]
        return Phrase(
            " ".join([determiner[2 if plural else noun.feminine], *french]),
            " ".join([determiner[3 + plural], *english]),
        )

    def _clause(self) -> Phrase:
        plural = self._chance(0.3)
        subject = self._noun_phrase(lexicon.ACTORS, plural)
        parts = [subject, self._predicate(plural)]
        if self._chance(0.3):
            place = self._noun_phrase(lexicon.PLACES, plural=False)
            parts += [Phrase(*self._pick(lexicon.PREPOSITIONS)), place]
        return Phrase(*(" ".join(side) for side in zip(*parts, strict=True)))

    def _predicate(self, plural: bool) -> Phrase:
        verb = self._pick(lexicon.VERBS)
        past, negated, many = self._chance(0.3), self._chance(0.2), self._chance(0.3)
        ending = ("aient" if plural else "ait") if past else ("ent" if plural else "e")
        french = verb.french_stem + ending
        if self._chance(0.15):  # a pronoun comes before the French verb and after the English one
            french = f"{'les' if many else 'le'} {french}"
            thing = Phrase("", "them" if many else "it")
        else:
            thing = self._noun_phrase(lexicon.THINGS if self._chance(0.7) else lexicon.ACTORS, many)
        if negated:
            helper = "did" if past else "do" if plural else "does"
            french, english = f"ne {french} pas", f"{helper} not {verb.english}"
        else:
            english = (
                verb.english_past
                if past
                else verb.english
                if plural
                else _third_person(verb.english)
            )
            if self._chance(0.2):
                adverb = self._pick(lexicon.ADVERBS)
                french, english = f"{french} {adverb[0]}", f"{adverb[1]} {english}"
        return Phrase(f"{french} {thing.french}".strip(), f"{english} {thing.english}")


def _third_person(verb: str) -> str:
    return re.sub("y$", "ie", verb) + ("es" if verb.endswith(("ch", "sh")) else "s")


def generate(output: Path) -> None:
    grammar = Grammar(seed=1)
    pairs: dict[Phrase, None] = {}
    while len(pairs) < PAIRS:
        pairs[grammar.sentence()] = None
    write_text(output, "fr\ten\n" + "".join(f"{french}\t{english}\n" for french, english in pairs))
