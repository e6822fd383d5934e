"""Builds data/lexicon/english.tsv.gz from WordNet 3.0 and SCOWL. src/text/lexicon.ts describes the columns.

apt-get install wordnet-base wordnet-sense-index scowl
python3 scripts/lexicon/build.py /usr/share
"""

import gzip
import hashlib
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

OUTPUT = Path(__file__).parents[2] / "data/lexicon/english.tsv.gz"
PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
RAREST = 70  # SCOWL's levels run from 10, the commonest words, to 95.
# Part of speech, form, ending, and the lemma's ending: WordNet's own rules of detachment.
ENDINGS = [
    *[(part, "s", end, stem) for part in "nv" for end, stem in [("s", ""), ("ies", "y"), ("es", "")]],
    *[("v", form, end, stem) for form, end in [("d", "ed"), ("g", "ing")] for stem in ["e", ""]],
    *[("a", form, end, stem) for form, end in [("c", "er"), ("t", "est")] for stem in ["e", ""]],
]
BRITISH = [
    ("our", "or"),
    ("is(?=[eia])", "iz"),
    ("ys", "yz"),
    ("re(?=s?$)", "er"),
    ("ence", "ense"),
    ("ll", "l"),
    ("l", "ll"),
    ("[ao]e", "e"),
    ("ogue", "og"),
    ("mme", "m"),
    ("grey", "gray"),
    ("ium", "um"),
]


@dataclass
class Synset:
    words: list[str]
    pointers: list[tuple[str, str, int, int]]  # Symbol, target, and the two words' numbers (0: the whole synset).


def read_synsets(wordnet: Path) -> dict[str, Synset]:
    synsets = {}
    for part, name in PARTS.items():
        for line in (wordnet / f"data.{name}").read_text().splitlines():
            if line.startswith(" "):
                continue
            fields = line.split(" | ")[0].split()
            end = 4 + 2 * int(fields[3], 16)
            raw = [fields[at : at + 4] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)]
            pointers = [
                (sign, pos.replace("s", "a") + to, int(at[:2], 16), int(at[2:], 16)) for sign, to, pos, at in raw
            ]
            words = [word.split("(")[0] for word in fields[4:end:2]]
            synsets[part + fields[0]] = Synset(words, pointers)
    return synsets


def read_senses(wordnet: Path, synsets: dict[str, Synset]) -> dict[str, dict[str, float]]:
    """For each common word, how often each of its synsets is meant: corpus counts, smoothed by rank."""
    senses: dict[str, dict[str, float]] = defaultdict(dict)
    for line in (wordnet / "index.sense").read_text().splitlines():
        key, offset, rank, count = line.split()
        word, rest = key.split("%")
        synset = "nvara"[int(rest[0]) - 1] + offset
        if word in synsets[synset].words:
            senses[word][synset] = int(count) + 1 / int(rank)
    return dict(senses)


def read_levels(scowl: Path, lists: str) -> dict[str, int]:
    levels: dict[str, int] = {}
    for path in sorted(scowl.iterdir()):
        level = int(path.suffix[1:])
        if level <= RAREST and re.fullmatch(lists, path.stem):
            for word in re.findall(r"^[A-Za-z]+$", path.read_text(errors="replace"), re.MULTILINE):
                levels[word] = min(level, levels.get(word, level))
    return levels


def read_irregular(wordnet: Path) -> dict[str, list[tuple[str, str, str]]]:
    irregular = defaultdict(list)
    for part in "nva":
        for line in (wordnet / f"{PARTS[part]}.exc").read_text().splitlines():
            word, lemma = line.split()[:2]
            verb_form = "g" if word.endswith("ing") else "s" if word.endswith("s") else "d"
            form = {"n": "s", "v": verb_form, "a": "t" if word.endswith("st") else "c"}[part]
            irregular[word].append((part, form, lemma))
    return irregular


class Builder:
    def __init__(self, share: Path) -> None:
        wordnet, scowl = share / "wordnet", share / "dict/scowl"
        self.synsets = read_synsets(wordnet)
        self.senses = read_senses(wordnet, self.synsets)
        self.irregular = read_irregular(wordnet)
        self.levels = read_levels(scowl, r"(english|american|british)-.*|special-hacker")
        self.british = read_levels(scowl, "british-words")
        self.american = read_levels(scowl, "american-words")
        listed = {word for synset in self.synsets.values() for word in synset.words if word.isalpha()}
        self.spellings = listed | set(self.levels)
        self.names = {word.lower() for word in self.spellings if not word.islower()}

    def weight(self, word: str, part: str = "") -> float:
        return sum(count for synset, count in self.senses.get(word, {}).items() if synset.startswith(part))

    def inflection(self, word: str) -> tuple[str, str, str]:
        """The likeliest part of speech, form and lemma, or blanks for a word that is its own lemma."""
        regular = [(part, form, word[: -len(end)] + stem) for part, form, end, stem in ENDINGS if word.endswith(end)]
        regular = [found for found in regular if len(found[2]) > 2 or found[2] in ("go", "do")]
        # "does" is a form of "do" before it is one of "doe".
        regular.sort(key=lambda found: -self.weight(found[2], found[0]))
        for part, form, lemma in self.irregular.get(word, []) + regular:
            likelier = self.weight(lemma, part) >= self.weight(word) / (1 if form in "sd" else 4)
            agent_noun = form == "c" and self.weight(word, "n") > self.weight(word, "a")
            if self.weight(lemma, part) and likelier and lemma != word and not agent_noun and not word.endswith("ss"):
                return part, form, lemma
        return "", "", ""

    def respelled(self, word: str) -> str:
        if word not in self.british:
            return word
        spellings = (word[: at.start()] + to + word[at.end() :] for was, to in BRITISH for at in re.finditer(was, word))
        return next((spelling for spelling in spellings if spelling in self.american), word)

    def opposites(self, word: str) -> str:
        found = {
            self.synsets[to].words[target - 1].lower()
            for synset in self.senses.get(word, {})
            for sign, to, source, target in self.synsets[synset].pointers
            if sign == "!" and source and self.synsets[synset].words[source - 1] == word
        }
        return " ".join(sorted(other for other in found if other.isalpha() and other != word))

    def row(self, word: str) -> str:
        part, form, lemma = self.inflection(word) if word in self.spellings else ("", "", "")
        lemma = self.respelled(lemma or word)
        parts = sorted((p for p in PARTS if self.weight(lemma, p)), key=lambda p: -self.weight(lemma, p))
        parts = parts if form in ("", "s") else [part]
        flags = "C" * (word in self.spellings) + "P" * (word in self.names)
        level = self.levels.get(word) or self.levels.get(word.capitalize(), RAREST)
        fields = [word, "".join(parts) + flags, str(level), "" if lemma == word else lemma, form]
        fields.append(self.opposites(word) if lemma == word else "")
        return "\t".join(fields).rstrip("\t")


if __name__ == "__main__":
    builder = Builder(Path(sys.argv[1]))
    rows = [builder.row(word) for word in sorted({word.lower() for word in builder.spellings})]
    OUTPUT.write_bytes(gzip.compress(("\n".join(rows) + "\n").encode("ascii"), mtime=0))
    OUTPUT.with_name("SHA256SUMS").write_text(f"{hashlib.sha256(OUTPUT.read_bytes()).hexdigest()}  {OUTPUT.name}\n")
